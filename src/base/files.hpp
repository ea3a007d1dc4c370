#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "af/result.hpp"

namespace af {

/// The bytes of a file or pipe. Past `limit` it stops reading and fails.
Result<std::string> read_file(const std::filesystem::path& path, std::size_t limit = std::size_t{64} << 20);

/// An environment variable, or `otherwise` if it is unset or empty.
std::string environment(const char* name, std::string otherwise = {});
std::map<std::string, std::string> whole_environment();

}  // namespace af
