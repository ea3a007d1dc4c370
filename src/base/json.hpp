#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "af/result.hpp"

namespace af {

using Json = nlohmann::json;

/// Of arrays and objects in one another. Deeper input is refused before anything recurses into it.
inline constexpr int max_nesting = 100;

/// Checks that `text` is one JSON value. The error gives line and column, and repeats none of the text,
/// which may hold a password.
Result<> check_json(std::string_view text);
/// The same, and refuses a key that stands twice in one object, where one of the two would be lost.
Result<Json> parse_json(std::string_view text);

/// For text that was checked before, or comes from a program. A malformed one gives a discarded value.
Json json_of(std::string_view text);

/// One line. Bytes that are not UTF-8 are replaced.
std::string dump(const Json& value);
/// JSON text as it is, but on one line: a line break in it can only be white space.
std::string on_one_line(std::string_view text);
/// `text` as a JSON string.
std::string json_string(std::string_view text);

/// The value at a path of member names, or null.
template <class... Names>
const Json& dig(const Json& value, std::string_view name, Names... deeper) {
  static const Json null;
  const auto member = value.find(name);
  if (member == value.end()) return null;
  if constexpr (sizeof...(deeper) == 0) {
    return *member;
  } else {
    return dig(*member, deeper...);
  }
}

/// The string, or an empty one for any other kind of value.
const std::string& text_of(const Json& value);
std::int64_t integer_of(const Json& value, std::int64_t otherwise = 0);
std::vector<std::string> texts_of(const Json& list);

/// `pointer` extended by one member name or index.
std::string child_pointer(const std::string& pointer, std::string_view name);

/// An element of an array or a member of an object, exactly as it was written.
struct RawMember {
  std::string name;
  std::string_view text;
};
/// The direct members of a checked array or object, and none of any other value. Values pass through
/// this rather than through a parser, which would round their numbers and reorder their keys.
/// It stops after `most` of them.
std::vector<RawMember> raw_members(std::string_view text, std::size_t most = SIZE_MAX);

}  // namespace af
