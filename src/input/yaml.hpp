#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "input/node.hpp"

namespace af::input {

/// The documents in `text` that are not empty, with aliases and merge keys resolved. Throws `Error`.
std::vector<Node> parse_yaml(std::string_view file, std::string text);

}  // namespace af::input
