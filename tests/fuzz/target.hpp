#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Each fuzz target takes any bytes, and must neither crash, hang nor throw. It gives the answer.
namespace af::fuzz {

std::string frames(std::string_view input);
std::string routes(std::string_view input);
std::string specs(std::string_view input);
std::string stack_files(std::string_view input);

}  // namespace af::fuzz
