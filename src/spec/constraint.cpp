#include "spec/constraint.hpp"

#include "base/text.hpp"

namespace af::spec {

std::optional<Constraint> parse_constraint(std::string_view text) {
  const std::size_t at = std::min(text.find("=="), text.find("!="));
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view key = trim(text.substr(0, at));
  const std::string_view value = trim(text.substr(at + 2));
  if (key.size() < 2 || !is_word(key, "-_.")) return std::nullopt;
  if (value.empty() || !is_word(value, "-_. \t:*()?+[]\\^$|/")) return std::nullopt;

  Constraint constraint{lower(key), text[at] == '=', std::string(value)};
  for (const std::string_view prefix : {node_label_prefix, engine_label_prefix}) {
    if (constraint.key.starts_with(prefix)) {
      constraint.key = std::string(prefix).append(key.substr(prefix.size()));
    }
  }
  return constraint;
}

}  // namespace af::spec
