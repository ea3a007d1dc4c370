#pragma once

#include <vector>

#include "backup/topic_file.hpp"
#include "il/storage.hpp"

namespace af::backup {

/// The topics that had files at the last checkpoint, and the revision at which each file was last written.
using Files = std::map<std::string, Revision>;

/// The commit point of a set: the transactions that its topic files may not have yet. SQLite does not commit
/// across files, so those are only its checkpoints, over which it can be replayed any number of times.
class Journal {
 public:
  static constexpr const char* file_name = "journal.db";

  /// Makes the file if there is none.
  explicit Journal(const std::filesystem::path& folder);

  /// As of the last append.
  const Origin& origin() const { return origin_; }
  const Files& topics() const { return topics_; }
  std::vector<il::Change> changes();

  /// Durably, whole or not at all.
  void append(const Origin& origin, std::vector<il::Change> changes);
  /// Says that the files of these topics have every change.
  void checkpointed(Files topics);

 private:
  storage::Database database_;
  Origin origin_;
  Files topics_;
};

}  // namespace af::backup
