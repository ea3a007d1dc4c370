#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/loop.hpp"

// The sets on a backup volume. Each is a folder, named relative to the volume:
//   current          follows the IL
//   snapshots/TIME   a copy of it, or an earlier one that it has replaced
//   removed/TIME-T   the last state of the topic T
//   kept/TIME        an earlier current one, of an IL that is no more; only an operator removes it
// A set is made as `unfinished`, and becomes one of these by renaming.
namespace af::backup {

inline constexpr const char* current_set = "current";
inline constexpr const char* unfinished_set = "unfinished";
/// A finished set on its way to being the current one.
inline constexpr const char* next_set = "next";
/// A file in a kept set that says that it has served its purpose.
inline constexpr const char* restored_mark = "restored";

/// The key of `AFBackups` under which `afd restore` notes the epoch that it has begun.
inline constexpr const char* restored_key = "afd:restored";

struct SetName {
  std::string name;
  /// When it was set aside; 1970 for the current one.
  Time time;
};

/// `kind` is `snapshots`, `removed` or `kept`.
std::string set_name(const std::string& kind, Time time);
/// Oldest first.
std::vector<SetName> sets_of(const std::filesystem::path& volume, const std::string& kind);
/// The current set, then all others.
std::vector<SetName> all_sets(const std::filesystem::path& volume);

/// What a restore takes unless it is told; empty for none. A kept set that holds data and has not been
/// restored comes before the current one, which is of the IL that lacks that data: for seven days, or until
/// that has its own.
std::string default_set(const std::filesystem::path& volume, Time now);
/// `path` is a set's folder, or a volume's, whose default set is meant. Throws if it is neither.
std::filesystem::path find_set(const std::filesystem::path& path, Time now);
/// The same, but throws if the volume's default set is a kept one, and the current one holds data too.
std::filesystem::path only_set(const std::filesystem::path& path, Time now);

/// The snapshots that may go: those older than `life`, and all but the first within each `period`. The latest
/// two always stay.
std::vector<std::string> spare_snapshots(const std::vector<SetName>& snapshots, Time now, Duration period,
                                         Duration life);

}  // namespace af::backup
