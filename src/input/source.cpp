#include "input/source.hpp"

#include <algorithm>
#include <cstdio>

#include "base/json.hpp"
#include "base/text.hpp"
#include "input/yaml.hpp"

namespace af::input {
namespace {

/// Gives the values of a checked JSON text their places. It passes each line break once.
class JsonTree {
 public:
  JsonTree(std::string_view file, std::string_view text)
      : place_{file}, reached_(text.data()), line_start_(text.data()) {}

  Node read(std::string_view value, const char* start) {
    Node node{.type = Node::Type::scalar, .place = advance(start), .json = value};
    if (value.starts_with('"')) {
      node.text = contains(value, "\\") ? text_of(*parse_json(value)) : value.substr(1, value.size() - 2);
    } else if (value.starts_with('[') || value.starts_with('{')) {
      node.type = value.starts_with('[') ? Node::Type::list : Node::Type::map;
      read_members(node);
    } else if (value == "null") {
      node.type = Node::Type::null;
    } else {
      node.text = value;
    }
    return node;
  }

 private:
  void read_members(Node& node) {
    const char* previous_end = node.json.data();
    for (RawMember& member : raw_members(node.json)) {
      // The first quote after the previous value opens the key; a list has none.
      const char* start = std::find(previous_end, member.text.data(), '"');
      node.add(std::move(member.name), read(member.text, start));
      previous_end = member.text.data() + member.text.size();
    }
    if (node.is(Node::Type::map)) refuse_repeated_keys(node);
  }

  Place advance(const char* to) {
    for (; reached_ != to; ++reached_) {
      if (*reached_ != '\n') continue;
      ++place_.line;
      line_start_ = reached_ + 1;
    }
    place_.column = static_cast<int>(to - line_start_) + 1;
    return place_;
  }

  Place place_;
  const char* reached_;
  const char* line_start_;
};

bool is_json_source(std::string_view file, std::string_view text) {
  const std::string name = lower(file);
  if (name.ends_with(".json")) return true;
  if (name.ends_with(".yaml") || name.ends_with(".yml")) return false;
  const std::size_t first_word = text.find_first_not_of("[{ \t\n");
  return (text.starts_with('{') || text.starts_with('[')) && first_word != std::string_view::npos &&
         text[first_word] == '"';
}

/// Moves the line and column from the words of `check_json` to the front.
[[noreturn]] void refuse_json(std::string_view file, const std::string& message) {
  Place place{file};
  const bool placed =
      std::sscanf(message.c_str(), "Malformed JSON at line %d, column %d", &place.line, &place.column) == 2;
  if (!placed) place.refuse(message);
  const bool habit = contains(message, "invalid literal") || contains(message, "unexpected '}'") ||
                     contains(message, "unexpected ']'");
  place.refuse("Malformed JSON" + message.substr(message.find(':')) +
               (habit ? " JSON has no comments, no bare words and no comma before a closing bracket." : ""));
}

}  // namespace

std::string clean_text(std::string_view file, std::string_view bytes) {
  bytes = without_bom(bytes);
  std::string text;
  text.reserve(bytes.size());
  for (Place place{file}; !bytes.empty(); ++place.line) {
    const std::string_view line = bytes.substr(0, bytes.find_first_of("\r\n"));
    if (line.find('\0') != std::string_view::npos || !is_utf8(line)) {
      place.refuse("This line is not UTF-8; it may be UTF-16 or Latin-1. Save the file as UTF-8.");
    }
    text += line;
    bytes.remove_prefix(line.size());
    if (bytes.empty()) break;
    text += '\n';
    bytes.remove_prefix(bytes.starts_with("\r\n") ? 2 : 1);
  }
  return text;
}

std::vector<Node> parse_source(std::string_view file, const std::string& text) {
  const std::string_view content = trim(text);
  if (content.empty()) return {};
  if (!is_json_source(file, content)) return parse_yaml(file, text);
  if (const auto checked = check_json(text); !checked) refuse_json(file, checked.error().message);
  std::vector<Node> documents;
  documents.push_back(JsonTree(file, text).read(content, content.data()));
  return documents;
}

}  // namespace af::input
