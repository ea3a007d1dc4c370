#include "support/temp_dir.hpp"

#include <fstream>

#include "base/crypto.hpp"

namespace af::test {

TempDir::TempDir() : path_(std::filesystem::temp_directory_path() / ("af-test-" + random_hex(8))) {
  std::filesystem::create_directory(path_);
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::write(const std::string& name, const std::string& content) const {
  const std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << content;
  return file;
}

}  // namespace af::test
