#pragma once

#include "backup/volume.hpp"
#include "backup/writer.hpp"
#include "base/data_folder.hpp"
#include "persistence/settings.hpp"

namespace af::persistence {

/// Makes, moves and removes the sets of the volume, which it locks. A kill at any point loses none of them.
class Shelf {
 public:
  explicit Shelf(const Settings& settings);

  const DataFolder& folder() const { return folder_; }
  std::filesystem::path path(const std::string& set) const { return folder_.path() / set; }

  /// Gives the empty place of a new set.
  std::filesystem::path begin_set() const;
  /// The new set becomes the current one, and that one a set of `kind`.
  void replace_current(const std::string& kind, Time now, bool is_restored) const;
  void keep_removed(backup::Writer& current, const std::string& id, Time now) const;
  void take_snapshot(backup::Writer& current, Time now) const;
  /// Removes snapshots and removed topics whose time is up.
  void tidy(Time now) const;

 private:
  void move(const std::string& from, const std::string& to) const;

  const Settings& settings_;
  DataFolder folder_;
};

}  // namespace af::persistence
