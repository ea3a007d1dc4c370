#pragma once

#include <optional>
#include <string_view>

#include "input/node.hpp"
#include "spec/field.hpp"

namespace af::input {

/// `true`, `yes`, `on` and their opposites, in any letter case.
std::optional<bool> parse_flag(std::string_view text);

/// The value with each YAML scalar in the type that `schema` wants for it. A scalar that is not of that type
/// stays text, for `spec::normalise` to refuse. JSON has its own types, and keeps them.
Json typed(const Node& node, const spec::Field& schema);

}  // namespace af::input
