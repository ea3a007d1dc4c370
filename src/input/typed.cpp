#include "input/typed.hpp"

#include <cmath>

#include "base/text.hpp"

namespace af::input {
namespace {

using FieldKind = spec::Field::Kind;

/// A leading zero means octal in a file mode, and nothing elsewhere.
std::optional<std::int64_t> parse_integer(std::string_view text, bool is_file_mode) {
  const bool prefixed = text.starts_with("0o") || text.starts_with("0x");
  const bool octal = text.starts_with("0o") || (is_file_mode && text.starts_with('0'));
  const int base = text.starts_with("0x") ? 16 : octal ? 8 : 10;
  text.remove_prefix(prefixed ? 2 : text.starts_with('+') ? 1 : 0);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

Json typed_scalar(const std::string& text, const spec::Field& field) {
  switch (field.kind) {
    case FieldKind::boolean:
      if (const auto flag = parse_flag(text)) return *flag;
      break;
    case FieldKind::integer:
    case FieldKind::number:
    case FieldKind::duration:
    case FieldKind::size:
      if (const auto whole = parse_integer(text, field.name == "Mode")) return *whole;
      if (const auto real = parse_number<double>(text); real && std::isfinite(*real)) return *real;
      break;
    default:
      break;
  }
  return text;
}

}  // namespace

std::optional<bool> parse_flag(std::string_view text) {
  const std::string word = lower(text);
  if (word == "true" || word == "yes" || word == "on" || word == "y") return true;
  if (word == "false" || word == "no" || word == "off" || word == "n") return false;
  return std::nullopt;
}

Json typed(const Node& node, const spec::Field& schema) {
  static const spec::Field untyped;
  if (!node.json.empty()) return *parse_json(node.json);
  if (node.is(Node::Type::scalar)) return typed_scalar(node.text, schema);
  if (node.is(Node::Type::null)) {
    // `Global:` with nothing after it chooses that mode.
    return schema.kind == FieldKind::object && schema.keeps_zero ? Json::object() : Json();
  }
  Json result = node.is(Node::Type::list) ? Json::array() : Json::object();
  for (const Node& child : node.children) {
    if (result.is_array()) {
      result.push_back(typed(child, schema.kind == FieldKind::list ? schema.members[0] : untyped));
    } else {
      const spec::Field* member = schema.member(child.key);
      // An unknown field is quoted in the message, and `NAME=value` out of its list may hold a password.
      const std::size_t equals = schema.kind == FieldKind::object ? child.key.find('=') : std::string::npos;
      const std::string key = equals == std::string::npos ? child.key : child.key.substr(0, equals + 1);
      result[key] = typed(child, member != nullptr ? *member : untyped);
    }
  }
  return result;
}

}  // namespace af::input
