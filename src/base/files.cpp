#include "base/files.hpp"

#include <unistd.h>

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "base/text.hpp"

namespace af {

Result<std::string> read_file(const std::filesystem::path& path, std::size_t limit) {
  std::ifstream file(path, std::ios::binary);
  std::string content;
  std::array<char, 65536> block{};
  while (file && content.size() <= limit) {
    content.append(block.data(), file.read(block.data(), block.size()).gcount());
  }
  if (content.size() > limit) {
    return Error{Code::too_large, fmt::format("{} is larger than {} bytes.", quote(path.string()), limit)};
  }
  if (!file.eof()) {
    const int cause = errno;
    return Error{cause == ENOENT ? Code::not_found : Code::invalid,
                 fmt::format("Cannot read {}: {}.", quote(path.string()), std::strerror(cause))};
  }
  return content;
}

std::string environment(const char* name, std::string otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : std::move(otherwise);
}

std::map<std::string, std::string> whole_environment() {
  std::map<std::string, std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view entry = *variable;
    if (contains(entry, "=")) {
      variables.emplace(entry.substr(0, entry.find('=')), entry.substr(entry.find('=') + 1));
    }
  }
  return variables;
}

}  // namespace af
