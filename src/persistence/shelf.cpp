#include "persistence/shelf.hpp"

#include <algorithm>
#include <fstream>

namespace af::persistence {

namespace fs = std::filesystem;

Shelf::Shelf(const Settings& settings) : settings_(settings), folder_(settings.volume, "af-persistence") {
  for (const char* set : {backup::current_set, backup::next_set}) {
    try {
      const backup::Reader reader(path(set));
    } catch (const backup::NewerFormat&) {
      throw;
    } catch (const std::exception&) {
      // A set that is missing or damaged is made anew.
    }
  }
}

void Shelf::recover() const {
  if (!fs::exists(path(backup::next_set))) return;
  if (!fs::exists(path(backup::current_set))) return move(backup::next_set, backup::current_set);
  // What the current one was to become is not known any more, so the copy is made again.
  discard(backup::next_set);
}

void Shelf::discard(const std::string& set) const {
  // By way of the unfinished one, so that no half of a set is ever taken for a whole.
  fs::rename(path(set), begin_set());
  drop_unfinished();
}

void Shelf::move(const std::string& from, const std::string& to) const {
  fs::create_directories(path(to).parent_path());
  sync_path(path(from));
  fs::rename(path(from), path(to));
  sync_path(path(to).parent_path());
  sync_path(folder_.path());
}

fs::path Shelf::begin_set() const {
  drop_unfinished();
  return path(backup::unfinished_set);
}

void Shelf::drop_unfinished() const {
  fs::remove_all(path(backup::unfinished_set));
}

void Shelf::replace_current(bool is_earlier_state, Time now, bool is_restored) const {
  move(backup::unfinished_set, backup::next_set);
  if (fs::exists(path(backup::current_set))) {
    // Before the move, after which a restart would not look for them.
    if (is_earlier_state) keep_vanished(now);
    if (is_restored) mark_restored(backup::current_set);
    move(backup::current_set, backup::set_name(is_earlier_state ? "snapshots" : "kept", now));
  }
  move(backup::next_set, backup::current_set);
}

/// Topics that were removed while the service was away stay as long as those that it sees go. The snapshot
/// that has them may be thinned out sooner.
void Shelf::keep_vanished(Time now) const {
  backup::Reader before(path(backup::current_set));
  const backup::Reader after(path(backup::next_set));
  const auto has_vanished = [&](const backup::Reader::Topic& topic) {
    return after.find(topic.id) == nullptr;
  };
  if (std::ranges::none_of(before.topics(), has_vanished)) return;
  before.verify();
  for (const backup::Reader::Topic& topic : before.topics()) {
    if (!has_vanished(topic)) continue;
    backup::copy_topic(before, topic, begin_set());
    shelve_as_removed(topic.id, now);
  }
}

void Shelf::keep_removed(backup::Writer& current, const std::string& id, Time now) const {
  current.checkpoint();
  if (!current.topics().contains(id)) return;
  current.copy_to(begin_set(), {*current.topics().find(id)}, true);
  shelve_as_removed(id, now);
}

void Shelf::shelve_as_removed(const std::string& id, Time now) const {
  const std::string file = backup::file_name_of(id);
  std::string name = backup::set_name("removed", now) + "-" + file.substr(0, file.rfind('-'));
  // A topic may be made and removed again within a millisecond.
  while (fs::exists(path(name))) name += '+';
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

backup::Reader Shelf::open_whole(const std::string& set, bool reads_all) const {
  backup::Reader reader(path(set));
  if (reads_all) reader.verify();
  if (!reader.damage().empty()) throw MustCopyAnew{reader.damage()[0]};
  return reader;
}

void Shelf::take_snapshot(backup::Writer& current, Time now) const {
  current.checkpoint();
  current.copy_to(begin_set(), current.topics(), false);
  // Or every snapshot would inherit the damage, until no whole one was left.
  open_whole(backup::unfinished_set, true);
  move(backup::unfinished_set, backup::set_name("snapshots", now));
}

void Shelf::tidy(Time now) const {
  std::vector<std::string> spare = backup::spare_snapshots(backup::sets_of(folder_.path(), "snapshots"), now,
                                                           settings_.snapshot_period, settings_.retention);
  for (const backup::SetName& set : backup::sets_of(folder_.path(), "removed")) {
    if (now - set.time > settings_.retention) spare.push_back(set.name);
  }
  for (const std::string& name : spare) discard(name);
  drop_unfinished();
}

}  // namespace af::persistence
