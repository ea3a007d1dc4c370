#pragma once

#include "backup/volume.hpp"
#include "backup/writer.hpp"
#include "base/data_folder.hpp"
#include "persistence/settings.hpp"

namespace af::persistence {

/// The current set is damaged, or the IL's history has no way on from its revision.
struct MustCopyAnew {
  std::string why;
  /// The set has what the IL has not, so it is no mere earlier state of it.
  bool has_diverged = false;
};

/// Makes, moves and removes the sets of the volume, which it locks. A kill at any point loses none of them.
class Shelf {
 public:
  /// Moves nothing. Throws if a newer program has used the volume.
  explicit Shelf(const Settings& settings);

  const DataFolder& folder() const { return folder_; }
  std::filesystem::path path(const std::string& set) const { return folder_.path() / set; }

  /// Finishes or takes back a replacement of the current set that has broken off.
  void recover() const;
  /// Gives the empty place of a new set.
  std::filesystem::path begin_set() const;
  void drop_unfinished() const;
  /// The new set becomes the current one. That one becomes a snapshot if it `is_earlier_state` of the same
  /// IL, and else a kept set.
  void replace_current(bool is_earlier_state, Time now, bool is_restored) const;
  void keep_removed(backup::Writer& current, const std::string& id, Time now) const;
  void mark_restored(const std::string& set) const;
  /// What an overwrite replaces is kept for as long as a removed topic.
  void keep_before_overwrite(Time now) const;
  /// These throw `MustCopyAnew` if they meet damage.
  backup::Reader open_whole(const std::string& set, bool reads_all) const;
  void take_snapshot(backup::Writer& current, Time now) const;
  /// Removes snapshots and removed topics whose time is up.
  void tidy(Time now) const;

 private:
  void move(const std::string& from, const std::string& to) const;
  void discard(const std::string& set) const;
  void shelve_as_removed(const std::string& id, Time now) const;
  void keep_vanished(Time now) const;

  const Settings& settings_;
  DataFolder folder_;
};

}  // namespace af::persistence
