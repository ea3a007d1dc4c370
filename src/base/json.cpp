#include "base/json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/quick_json.hpp"
#include "base/text.hpp"

namespace af {
namespace {

Error malformed(std::string_view text, std::size_t offset, std::string_view why) {
  const std::string_view before = text.substr(0, offset);
  return {Code::invalid,
          fmt::format("Malformed JSON at line {}, column {}: {}.", std::ranges::count(before, '\n') + 1,
                      before.size() - (before.rfind('\n') + 1) + 1, why)};
}

/// Reads a value without building it.
struct Checker {
  std::string_view text;
  int depth = 0;
  Error error;

  static bool null() { return true; }
  static bool boolean(bool) { return true; }
  static bool number_integer(std::int64_t) { return true; }
  static bool number_unsigned(std::uint64_t) { return true; }
  static bool number_float(double, const std::string&) { return true; }
  static bool string(std::string&) { return true; }
  static bool binary(Json::binary_t&) { return true; }
  static bool key(std::string&) { return true; }
  bool start_object(std::size_t size) { return start_array(size); }
  bool end_object() { return end_array(); }
  bool start_array(std::size_t) {
    if (++depth <= max_nesting) return true;
    error = {Code::invalid, fmt::format("The JSON is nested more than {} deep.", max_nesting)};
    return false;
  }
  bool end_array() { return --depth >= 0; }
  bool parse_error(std::size_t position, const std::string&, const Json::exception& exception) {
    std::string_view why = exception.what();
    const std::size_t dash = why.find(" - ");
    why = dash == std::string_view::npos ? "a number is out of range" : why.substr(dash + 3);
    error = malformed(text, position - 1, why.substr(0, why.find("; last read")));
    return false;
  }
};

/// Builds a checked value, and stops at a key that its object already has.
struct Builder : nlohmann::detail::json_sax_dom_parser<Json> {
  using json_sax_dom_parser::json_sax_dom_parser;
  std::vector<std::set<std::string>> open;
  std::string repeated;

  bool start_object(std::size_t size) {
    open.emplace_back();
    return json_sax_dom_parser::start_object(size);
  }
  bool end_object() {
    open.pop_back();
    return json_sax_dom_parser::end_object();
  }
  bool key(std::string& name) {
    if (open.back().insert(name).second) return json_sax_dom_parser::key(name);
    repeated = name;
    return false;
  }
};

/// The offset just past the string that opens at `at`.
std::size_t skip_string(std::string_view text, std::size_t at) {
  for (++at; text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
  return at + 1;
}

}  // namespace

Result<> check_json(std::string_view text) {
  if (is_ordinary_json(text)) return {};
  // The parser would take a NUL for the end of the input, and skip a BOM.
  if (const std::size_t nul = text.find('\0'); nul != std::string_view::npos) {
    return malformed(text, nul, "a NUL byte; JSON must be UTF-8, not UTF-16");
  }
  if (without_bom(text).size() != text.size()) return malformed(text, 0, "a byte order mark");
  Checker checker{text};
  if (!Json::sax_parse(text, &checker)) return checker.error;
  return {};
}

Result<Json> parse_json(std::string_view text) {
  text = without_bom(text);
  if (auto ordinary = read_ordinary_json(text)) return std::move(*ordinary);
  if (auto checked = check_json(text); !checked) return checked.error();
  Json value;
  Builder builder(value);
  if (!Json::sax_parse(text, &builder)) {
    return Error{Code::invalid, "The key " + quote(builder.repeated) + " stands twice in one object."};
  }
  return value;
}

Json json_of(std::string_view text) {
  auto ordinary = read_ordinary_json(text);
  return ordinary ? std::move(*ordinary) : Json::parse(text, nullptr, false);
}

std::string dump(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string on_one_line(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(
      line, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return line;
}

std::string json_string(std::string_view text) {
  if (is_word(text, "-_./: ")) return fmt::format("\"{}\"", text);
  return dump(text);
}

const std::string& text_of(const Json& value) {
  static const std::string empty;
  return value.is_string() ? value.get_ref<const std::string&>() : empty;
}

std::int64_t integer_of(const Json& value, std::int64_t otherwise) {
  return value.is_number_integer() ? value.get<std::int64_t>() : otherwise;
}

std::vector<std::string> texts_of(const Json& list) {
  std::vector<std::string> texts;
  for (const Json& element : list) texts.push_back(text_of(element));
  return texts;
}

std::string child_pointer(const std::string& pointer, std::string_view name) {
  std::string result = pointer + '/';
  for (const char c : name) {
    if (c == '~' || c == '/') {
      result += c == '~' ? "~0" : "~1";
    } else {
      result += c;
    }
  }
  return result;
}

std::vector<RawMember> raw_members(std::string_view text, std::size_t most) {
  text = trim(text);
  std::vector<RawMember> members;
  if (!text.starts_with('[') && !text.starts_with('{')) return members;
  std::string name;
  int depth = 0;
  for (std::size_t start = 1, at = 1; at < text.size() && members.size() < most;) {
    const char c = text[at];
    if (depth == 0 && (c == ':' || c == ',' || at + 1 == text.size())) {
      const std::string_view part = trim(text.substr(start, at - start));
      if (c == ':') {
        name = contains(part, "\\") ? text_of(json_of(part)) : part.substr(1, part.size() - 2);
      } else if (!part.empty()) {
        members.push_back({name, part});
      }
      start = at + 1;
    }
    depth += static_cast<int>(c == '[' || c == '{') - static_cast<int>(c == ']' || c == '}');
    at = c == '"' ? skip_string(text, at) : at + 1;
  }
  return members;
}

}  // namespace af
