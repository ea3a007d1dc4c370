#include "swarm/merge.hpp"

#include <algorithm>

namespace af::swarm {
namespace {

/// Returns true if anything differs.
bool merge_task_list(std::vector<Task>& tasks, std::vector<const Json*>& listed, Instant now) {
  const auto id_of = [](const Json* task) -> const std::string& { return text_of(dig(*task, "ID")); };
  const auto is_same = [&](const Task& task, const Json* read) {
    return task.id == id_of(read) && task.version == index_of(dig(*read, "Version"));
  };
  std::ranges::sort(listed, {}, id_of);
  if (std::equal(tasks.begin(), tasks.end(), listed.begin(), listed.end(), is_same)) return false;

  std::vector<Task> merged;
  for (const Json* read : listed) {
    const auto known = std::ranges::lower_bound(tasks, id_of(read), {}, &Task::id);
    const bool is_known = known != tasks.end() && known->id == id_of(read);
    Task& task = merged.emplace_back(is_known && is_same(*known, read) ? *known : parse_task(*read));
    if (is_known) task.seen_running = known->seen_running;
    if (task.state == TaskState::running && !task.seen_running) task.seen_running = now;
  }
  tasks = std::move(merged);
  return true;
}

}  // namespace

std::set<std::string> merge_services(Snapshot& snapshot, const Json& listed,
                                     const std::set<std::string>* asked) {
  std::set<std::string> changed;
  std::set<std::string_view> present;
  for (const Json& read : listed) {
    const std::string& name = text_of(dig(read, "Spec", "Name"));
    present.insert(name);
    Service& service = snapshot.services[name];
    if (service.id == text_of(dig(read, "ID")) && service.version == index_of(dig(read, "Version"))) continue;
    service = parse_service(read);
    changed.insert(name);
  }
  std::erase_if(snapshot.services, [&](const auto& known) {
    const bool gone =
        (asked == nullptr || asked->contains(known.second.id)) && !present.contains(known.first);
    if (gone) changed.insert(known.first);
    return gone;
  });
  return changed;
}

std::set<std::string> merge_tasks(Snapshot& snapshot, const Json& listed,
                                  const std::vector<std::string>& asked, Instant now) {
  std::unordered_map<std::string, std::vector<const Json*>> by_service;
  for (const std::string& id : asked) by_service[id];
  if (asked.empty()) {
    for (const auto& [id, tasks] : snapshot.tasks) by_service[id];
  }
  for (const Json& task : listed) by_service[text_of(dig(task, "ServiceID"))].push_back(&task);

  std::set<std::string> changed;
  for (auto& [id, read] : by_service) {
    if (merge_task_list(snapshot.tasks[id], read, now)) changed.insert(id);
    if (read.empty()) snapshot.tasks.erase(id);
  }
  return changed;
}

bool merge_objects(Snapshot& snapshot, const std::vector<Object>& listed) {
  if (snapshot.objects == listed) return false;
  snapshot.objects = listed;
  snapshot.object_index.clear();
  for (std::size_t place = 0; place < listed.size(); ++place) {
    for (const std::string& word : {listed[place].id, listed[place].name, listed[place].declared_name}) {
      snapshot.object_index[word].insert(place);
    }
  }
  return true;
}

}  // namespace af::swarm
