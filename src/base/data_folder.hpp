#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace af {

/// Makes what a file or folder holds durable. Throws.
void sync_path(const std::filesystem::path& path);

/// The data folder, locked against a second program for as long as this lives. Failures throw.
class DataFolder {
 public:
  /// Makes the folder if there is none.
  DataFolder(std::filesystem::path path, std::string_view program);
  DataFolder(const DataFolder&) = delete;
  DataFolder& operator=(const DataFolder&) = delete;
  ~DataFolder();

  const std::filesystem::path& path() const { return path_; }
  /// The one line in a file. A file that is missing is made, durably, with random text.
  std::string secret(const std::string& name) const;
  std::string read_or_make(const std::string& name, const std::function<std::string()>& make) const;
  /// Whole or not at all, and durably.
  void write(const std::string& name, const std::string& content) const;

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace af
