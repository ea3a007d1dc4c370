#pragma once

#include <set>
#include <vector>

#include "backup/topic_file.hpp"
#include "il/storage.hpp"

namespace af::backup {

/// The commit point of a set: the transactions that its topic files may not have yet. SQLite does not commit
/// across files, so those are only its checkpoints, over which it can be replayed any number of times.
class Journal {
 public:
  static constexpr const char* file_name = "journal.db";

  /// Makes the file if there is none.
  explicit Journal(const std::filesystem::path& folder);

  /// As of the last append.
  const Origin& origin() const { return origin_; }
  /// The topics that had files at the last checkpoint.
  const std::set<std::string>& topics() const { return topics_; }
  std::vector<il::Change> changes();

  /// Durably, whole or not at all.
  void append(const Origin& origin, std::vector<il::Change> changes);
  /// Says that the files of these topics have every change.
  void checkpointed(std::set<std::string> topics);

 private:
  storage::Database database_;
  Origin origin_;
  std::set<std::string> topics_;
};

}  // namespace af::backup
