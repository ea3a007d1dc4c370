#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "af/client.hpp"
#include "storage/database.hpp"

// The files of a backup. Failures throw.
namespace af::backup {

/// Of every file, as its `user_version`.
inline constexpr std::uint64_t format = 1;

struct NewerFormat : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Refuses a newer format untouched. Returns false for a file that has no tables yet.
bool check_format(storage::Database& database, const std::filesystem::path& file);

/// Whose data a file has, and as of when.
struct Origin {
  std::string il_id;
  Cursor cursor;
  /// Of the transaction that has the cursor's revision.
  Time time;
};

struct Definition {
  std::string name;
  /// Its value in `internalTopics`.
  std::string config;
  /// Values of `internalTypes`: its type's file, and those that this imports.
  std::map<std::string, std::string> types;
};

/// Null for a key that is erased.
using Writes = std::map<std::string, EntryPtr>;

/// The same for two names that differ only in letter case, and safe on any file system.
std::string file_name_of(const std::string& topic);
std::filesystem::path topic_file_in(const std::filesystem::path& set, const std::string& topic);
/// The folder has a set's layout, whether or not its files are whole.
bool is_set(const std::filesystem::path& folder);

/// One topic, in one SQLite file that needs no other.
class TopicFile {
 public:
  /// Only `write` makes a file that is not there.
  static void write(const std::filesystem::path& file, const Origin& origin, const Definition& definition,
                    const Writes& writes);

  explicit TopicFile(const std::filesystem::path& file);
  /// False if it was made, but its first write did not finish.
  bool is_written() const { return !definition_.name.empty(); }
  const Origin& origin() const { return origin_; }
  const Definition& definition() const { return definition_; }
  std::uint64_t count();
  /// In key order. It throws if any is damaged or missing.
  void read(const std::function<void(const EntryPtr&)>& each);

 private:
  storage::Database database_;
  Origin origin_;
  Definition definition_;
};

}  // namespace af::backup
