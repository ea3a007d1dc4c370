#pragma once

#include <filesystem>
#include <string>

namespace af::afd {

/// The data folder, locked against a second afd for as long as this lives. Failures throw.
class DataFolder {
 public:
  /// Makes the folder if there is none.
  explicit DataFolder(std::filesystem::path path);
  DataFolder(const DataFolder&) = delete;
  DataFolder& operator=(const DataFolder&) = delete;
  ~DataFolder();

  const std::filesystem::path& path() const { return path_; }
  /// The one line in a file. A file that is missing is made, durably, with random text.
  std::string secret(const std::string& name) const;

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace af::afd
