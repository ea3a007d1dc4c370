#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace af::spec {

/// A placement constraint such as `node.labels.zone==east`.
struct Constraint {
  /// In lower case, but for a label's name.
  std::string key;
  bool equal = true;
  std::string value;

  std::string text() const { return key + (equal ? "==" : "!=") + value; }
};

inline constexpr std::string_view node_label_prefix = "node.labels.";
inline constexpr std::string_view engine_label_prefix = "engine.labels.";

/// Nothing if Swarm would refuse it.
std::optional<Constraint> parse_constraint(std::string_view text);

}  // namespace af::spec
