#pragma once

#include <functional>

#include "af/il.hpp"
#include "backup/reader.hpp"

namespace af::persistence {

/// How far a restore has come. It is kept on the volume, as JSON.
struct RestoreProgress {
  /// All topics before this one are done, and so is this one up to the key.
  std::string topic;
  std::string key;
  std::uint64_t written = 0;
  /// What could not be restored, a line each.
  std::vector<std::string> problems;
};

/// Brings back a set's application topics, types and values, as far as the IL lacks them; with `overwrites`,
/// makes those topics exactly as they were. `on_progress` runs after each transaction, and may throw to break
/// off. Throws an `Exception` if the IL is away or full; it may then be called again with the same progress.
void restore(Il& il, backup::Reader& set, bool overwrites, RestoreProgress& progress,
             const std::function<void()>& on_progress);

}  // namespace af::persistence
