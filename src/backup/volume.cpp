#include "backup/volume.hpp"

#include <algorithm>

#include "backup/reader.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "il/topic.hpp"

namespace af::backup {
namespace {

namespace fs = std::filesystem;

std::string current_name(const fs::path& volume) {
  return fs::exists(volume / current_set) ? current_set : fs::exists(volume / next_set) ? next_set : "";
}

bool holds_data(const fs::path& set) {
  try {
    const Reader reader(set);
    // The built-in topics are always there, and a backup has always been deployed.
    std::size_t services = 0;
    if (reader.find("AFDesiredStates") != nullptr) {
      reader.read("afdesiredstates", [&](const EntryPtr&) { ++services; });
    }
    return services > 1 || std::ranges::any_of(reader.topics(), [](const Reader::Topic& topic) {
             return !il::is_framework_name(topic.definition.name);
           });
  } catch (const std::exception&) {
    return true;
  }
}

}  // namespace

std::string set_name(const std::string& kind, Time time) {
  // Not every file system that a copy may land on takes a colon.
  std::string text = format_time(time);
  std::ranges::replace(text, ':', '-');
  return kind + "/" + text;
}

std::vector<SetName> sets_of(const fs::path& volume, const std::string& kind) {
  std::vector<SetName> sets;
  std::error_code none;
  for (const fs::directory_entry& entry : fs::directory_iterator(volume / kind, none)) {
    const std::string name = entry.path().filename();
    std::string time = name.substr(0, name.find('Z') + 1);
    std::replace(std::ranges::find(time, 'T'), time.end(), '-', ':');
    // What an operator has put there is not ours to remove.
    if (parse_time(time) != Time{}) sets.push_back({fs::path(kind) / name, parse_time(time)});
  }
  std::ranges::sort(sets, {}, &SetName::name);
  return sets;
}

std::vector<SetName> all_sets(const fs::path& volume) {
  std::vector<SetName> sets;
  if (!current_name(volume).empty()) sets.push_back({current_name(volume)});
  for (const char* kind : {"kept", "snapshots", "removed"}) {
    std::ranges::move(sets_of(volume, kind), std::back_inserter(sets));
  }
  return sets;
}

std::string default_set(const fs::path& volume, Time now) {
  std::string current = current_name(volume);
  const std::vector<SetName> kept = sets_of(volume, "kept");
  for (auto set = kept.rbegin(); set != kept.rend() && !fs::exists(volume / set->name / restored_mark);
       ++set) {
    if (!holds_data(volume / set->name)) continue;
    return now - set->time < std::chrono::days(7) || current.empty() || !holds_data(volume / current)
               ? set->name
               : current;
  }
  return current;
}

fs::path find_set(const fs::path& path, Time now) {
  if (is_set(path)) return path;
  const std::string name = default_set(path, now);
  if (name.empty()) throw std::runtime_error(quote(path.string()) + " holds no backup");
  return path / name;
}

fs::path only_set(const fs::path& path, Time now) {
  fs::path found = find_set(path, now);
  const fs::path current = path / current_name(path);
  if (found == path || found == current || current_name(path).empty() || !holds_data(current)) return found;
  throw std::runtime_error("the volume has the data of two ILs. Name the set that is meant: the latest, " +
                           printable(current.string()) + ", or the one before it, " +
                           printable(found.string()));
}

std::vector<std::string> spare_snapshots(const std::vector<SetName>& snapshots, Time now, Duration period,
                                         Duration life) {
  std::vector<std::string> spare;
  Time last_kept;
  for (std::size_t i = 0; i + 2 < snapshots.size(); ++i) {
    if (now - snapshots[i].time > life || snapshots[i].time - last_kept < period) {
      spare.push_back(snapshots[i].name);
    } else {
      last_kept = snapshots[i].time;
    }
  }
  return spare;
}

}  // namespace af::backup
