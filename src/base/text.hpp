#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace af {

/// ASCII only, as are all names that ignore letter case.
std::string lower(std::string_view text);
std::string upper(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
std::string_view trim(std::string_view text);
std::string_view without_bom(std::string_view text);
/// Removes and returns up to `length` characters.
std::string_view take_front(std::string_view& text, std::size_t length);
bool contains(std::string_view text, std::string_view part);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");
/// True if `text` has only ASCII letters, digits and characters of `others`.
bool is_word(std::string_view text, std::string_view others);
/// Of ASCII.
bool has_control_character(std::string_view text);
bool is_utf8(std::string_view text);

/// Replaces control characters and bytes that are not UTF-8, so that the text cannot steer a terminal
/// or forge a log line. Tabs stay.
std::string printable(std::string_view text);
/// A user's word for a message: printable, cut if long, in quotes.
std::string quote(std::string_view text);
/// ` Did you mean "X"?` if one of `known` is close to `word`, else nothing.
std::string suggestion(std::string_view word, const std::vector<std::string>& known);

std::string url_encode(std::string_view text);
std::optional<std::string> url_decode(std::string_view text);

/// The whole of `text` as a number.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace af
