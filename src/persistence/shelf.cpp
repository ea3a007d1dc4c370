#include "persistence/shelf.hpp"

#include <fstream>

#include "backup/reader.hpp"

namespace af::persistence {

namespace fs = std::filesystem;

Shelf::Shelf(const Settings& settings) : settings_(settings), folder_(settings.volume, "af-persistence") {
  if (!fs::exists(path(backup::next_set))) return;
  // What the current one was to become is not known any more, so the copy is made again.
  if (fs::exists(path(backup::current_set))) begin_set();
  move(backup::next_set,
       fs::exists(path(backup::current_set)) ? backup::unfinished_set : backup::current_set);
}

void Shelf::move(const std::string& from, const std::string& to) const {
  fs::create_directories(path(to).parent_path());
  sync_path(path(from));
  fs::rename(path(from), path(to));
  sync_path(path(to).parent_path());
  sync_path(folder_.path());
}

fs::path Shelf::begin_set() const {
  fs::remove_all(path(backup::unfinished_set));
  return path(backup::unfinished_set);
}

void Shelf::replace_current(const std::string& kind, Time now, bool is_restored) const {
  move(backup::unfinished_set, backup::next_set);
  if (fs::exists(path(backup::current_set))) {
    if (is_restored) mark_restored(backup::current_set);
    move(backup::current_set, backup::set_name(kind, now));
  }
  move(backup::next_set, backup::current_set);
}

void Shelf::keep_removed(backup::Writer& current, const std::string& id, Time now) const {
  current.checkpoint();
  if (!current.topics().contains(id)) return;
  const std::string file = backup::file_name_of(id);
  std::string name = backup::set_name("removed", now) + "-" + file.substr(0, file.rfind('-'));
  // A topic may be made and removed again within a millisecond.
  while (fs::exists(path(name))) name += '+';
  current.copy_to(begin_set(), {*current.topics().find(id)}, true);
  move(backup::unfinished_set, name);
}

void Shelf::mark_restored(const std::string& set) const {
  std::ofstream(path(set) / backup::restored_mark).put('\n');
}

void Shelf::keep_before_overwrite(Time now) const {
  if (!fs::exists(path(backup::current_set))) return;
  fs::copy(path(backup::current_set), begin_set(), fs::copy_options::recursive);
  for (const fs::directory_entry& each : fs::recursive_directory_iterator(path(backup::unfinished_set))) {
    sync_path(each);
  }
  move(backup::unfinished_set, backup::set_name("removed", now) + "-overwritten");
}

void Shelf::check_whole(const std::string& set, bool reads_all) const {
  backup::Reader reader(path(set));
  if (reads_all) reader.verify();
  if (!reader.damage().empty()) throw MustCopyAnew{reader.damage()[0]};
}

void Shelf::take_snapshot(backup::Writer& current, Time now) const {
  current.checkpoint();
  current.copy_to(begin_set(), current.topics(), false);
  // Or every snapshot would inherit the damage, until no whole one was left.
  check_whole(backup::unfinished_set, true);
  move(backup::unfinished_set, backup::set_name("snapshots", now));
}

void Shelf::tidy(Time now) const {
  std::vector<std::string> spare = backup::spare_snapshots(backup::sets_of(folder_.path(), "snapshots"), now,
                                                           settings_.snapshot_period, settings_.retention);
  for (const backup::SetName& set : backup::sets_of(folder_.path(), "removed")) {
    if (now - set.time > settings_.retention) spare.push_back(set.name);
  }
  // By way of the unfinished one, so that no half of a set is ever taken for a whole.
  for (const std::string& name : spare) fs::rename(path(name), begin_set());
  begin_set();
}

}  // namespace af::persistence
