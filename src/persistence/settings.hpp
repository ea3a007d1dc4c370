#pragma once

#include <filesystem>
#include <string>

#include "base/loop.hpp"

namespace af::persistence {

struct Settings {
  std::filesystem::path volume;
  /// Under which it reports.
  std::string name;
  std::string topics_list;
  /// Syncs once a second, not for each change.
  bool batches = false;
  Duration snapshot_period;
  /// Of snapshots, and of the files of removed topics.
  Duration retention;

  /// Swarm gives a service that is made anew another, and one that restarts the same.
  std::string service_id;
  /// What it is asked to restore, and how. Empty for nothing.
  std::string restore_request;
  bool overwrites = false;
  /// Empty for the default set.
  std::string restore_from;
};

/// From the container's environment. Throws if one makes no sense.
Settings read_settings();

}  // namespace af::persistence
