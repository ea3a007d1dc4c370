#include "scenario/variables.hpp"

#include "base/text.hpp"

namespace af::scenario {
namespace {

/// The variable that `text` begins with, after its `$`, and how long it is as written; or no name.
std::pair<std::string, std::size_t> variable_at(std::string_view text) {
  const bool is_braced = text.starts_with('{');
  const std::size_t begin = is_braced ? 1 : 0;
  std::size_t end = begin;
  while (end < text.size() && is_word(text.substr(end, 1), "_")) ++end;
  const std::string_view name = text.substr(begin, end - begin);
  if (!is_variable_name(name) || (is_braced && !text.substr(end).starts_with('}'))) return {};
  return {std::string(name), end + begin};
}

Json substitute_text(std::string_view text, const Lookup& lookup) {
  std::string result;
  for (bool is_first = true; !text.empty(); is_first = false) {
    const std::size_t dollar = text.find('$');
    result += text.substr(0, dollar);
    if (dollar == std::string_view::npos) break;
    text.remove_prefix(dollar + 1);
    const auto [name, length] = variable_at(text);
    if (!name.empty() && is_first && dollar == 0 && length == text.size()) return lookup(name);
    result += name.empty() ? "$" : as_text(lookup(name));
    text.remove_prefix(text.starts_with('$') ? 1 : length);
  }
  return result;
}

}  // namespace

bool is_variable_name(std::string_view name) {
  return !name.empty() && is_word(name, "_") && (name[0] < '0' || name[0] > '9');
}

Json substitute(const Json& value, const Lookup& lookup) {
  if (value.is_string()) {
    return contains(text_of(value), "$") ? substitute_text(text_of(value), lookup) : value;
  }
  if (!value.is_structured()) return value;
  Json result(value.type());
  for (auto member = value.begin(); member != value.end(); ++member) {
    (value.is_array() ? result.emplace_back() : result[member.key()]) = substitute(*member, lookup);
  }
  return result;
}

std::string as_text(const Json& value) {
  return value.is_string() ? text_of(value) : dump(value);
}

}  // namespace af::scenario
