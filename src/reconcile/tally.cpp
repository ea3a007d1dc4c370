#include "reconcile/tally.hpp"

#include <algorithm>

#include "reconcile/placement.hpp"
#include "spec/service.hpp"

namespace af::reconcile {
namespace {

using swarm::TaskState;

std::int64_t count_nodes(const View& view, const Json& task_template, const std::set<std::string>& occupied) {
  return std::ranges::count_if(view.swarm.nodes, [&](const auto& each) {
    const swarm::Node& node = each.second;
    // A paused node takes no new task, and keeps the one that it has.
    return is_eligible(node, task_template) ||
           (node.availability == "pause" && node.state != "down" && occupied.contains(node.id));
  });
}

}  // namespace

std::string slot_of(const swarm::Task& task, const Json& service) {
  return spec::is_global(service) ? task.node_id : std::to_string(task.slot);
}

bool is_current(const swarm::Snapshot& swarm, const swarm::Service& live, const swarm::Task& task) {
  const Json& task_template = dig(live.normal, "TaskTemplate");
  const swarm::Node* node = swarm.node_of(task);
  return task.template_id == live.template_id &&
         task.force_update == integer_of(dig(task_template, "ForceUpdate")) &&
         task.job_iteration == live.job_iteration &&
         (node == nullptr || task.has_ended() || meets_constraints(*node, task_template));
}

bool may_have_container(const swarm::Task& task) {
  return task.state >= TaskState::assigned && !task.has_ended();
}

Tally count_tasks(const View& view, const Json& wanted, const swarm::Service* live, bool is_right) {
  const bool may_finish = spec::may_complete(wanted);
  // What was published as stable has had its time, though this process may not have seen it start.
  std::set<std::string_view> proven;
  if (const std::optional<Status>& published = view.dossier().status; published && published->stable) {
    for (const Instance& instance : published->instances) proven.insert(instance.id);
  }
  Tally tally;
  std::set<std::string> running;
  std::set<std::string> updated;
  std::map<std::string, const swarm::Task*> last_ended;
  for (const swarm::Task& task : view.swarm.tasks_of(live != nullptr ? live->id : "")) {
    if (live == nullptr) break;
    const std::string slot = slot_of(task, wanted);
    const bool current = is_right && is_current(view.swarm, *live, task);
    if (!task.is_wanted()) {
      tally.stopping |= may_have_container(task) && view.swarm.is_in_touch(task);
      const swarm::Task*& last = last_ended[slot];
      // A task that Swarm stopped says nothing, and on a lost node it may end long after its successor.
      const bool has_result =
          task.has_ended() && task.state != TaskState::shutdown && task.state < TaskState::remove;
      if (current && has_result && task.desired != TaskState::remove &&
          (last == nullptr || last->version < task.version)) {
        last = &task;
      }
      continue;
    }
    tally.instances.push_back(&task);
    tally.surplus |= !current;
    if (current) tally.occupied.insert(slot);
    if (current && task.state == TaskState::pending && !task.error.empty()) tally.unplaced = task.error;
    if (task.state != TaskState::running || !view.swarm.is_in_touch(task)) continue;
    running.insert(slot);
    if (!current) continue;
    updated.insert(slot);
    if (!proven.contains(task.id)) {
      tally.age = std::min(tally.age, std::max(Duration{}, view.confirmed_at - *task.seen_running));
    }
  }
  for (const auto& [slot, task] : last_ended) {
    if (!may_finish || task == nullptr || task->state != TaskState::complete ||
        tally.occupied.contains(slot)) {
      continue;
    }
    const swarm::Node* node = view.swarm.node_of(*task);
    // A node that no longer counts must not stand in for one that has yet to run it.
    if (spec::is_global(wanted) && (node == nullptr || !is_eligible(*node, dig(wanted, "TaskTemplate")))) {
      continue;
    }
    ++tally.completed;
    tally.instances.push_back(task);
  }
  tally.desired = spec::is_global(wanted) ? count_nodes(view, dig(wanted, "TaskTemplate"), tally.occupied)
                                          : spec::replicas_of(wanted);
  tally.surplus |= std::ssize(tally.occupied) > tally.desired;
  tally.running = std::min(std::ssize(running), tally.desired);
  tally.updated = std::min(std::ssize(updated), tally.desired);
  tally.completed = std::min(tally.completed, tally.desired - tally.updated);
  std::ranges::stable_sort(tally.instances, {},
                           [](const swarm::Task* task) { return std::tie(task->slot, task->node_id); });
  return tally;
}

}  // namespace af::reconcile
