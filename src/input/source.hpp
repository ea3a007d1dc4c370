#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "input/node.hpp"

// From the bytes of a file to its trees. Everything here throws `Error`.
namespace af::input {

/// UTF-8 without a byte order mark, and with `\n` at the ends of lines. Other encodings are refused.
std::string clean_text(std::string_view file, std::string_view bytes);

/// The documents in a clean text, which outlives them. The file's name, or else the text, tells JSON from
/// YAML.
std::vector<Node> parse_source(std::string_view file, const std::string& text);

}  // namespace af::input
