#include "reconcile/failures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "spec/service.hpp"

namespace af::reconcile {
namespace {

constexpr std::size_t failures_kept = 10;
/// One crash at start is common where a service comes up before what it talks to. Three are a pattern.
constexpr std::int64_t crash_loop_strikes = 3;

/// The reason and message if the task has ended without being asked to, else an empty reason.
std::pair<std::string, std::string> cause_of_end(const View& view, const swarm::Task& task,
                                                 const Json& service) {
  using swarm::TaskState;
  const auto says = [&](std::string_view part) { return contains(task.error, part); };
  const swarm::Node* node = view.swarm.node_of(task);
  if (task.desired == TaskState::shutdown && task.state == TaskState::running && node != nullptr &&
      node->state == "down") {
    return {"NodeDown", "its node stopped answering"};
  }
  if (task.state == TaskState::complete && !spec::may_complete(service) &&
      task.desired != TaskState::remove) {
    if (spec::has_health_check(service)) {
      return {"Unhealthy", "its health check failed, or it exited by itself with code 0"};
    }
    return {"Exited", "it exited with code 0, but is meant to keep running"};
  }
  // Swarm also uses `rejected` to move a task that a changed constraint rules out.
  if ((task.state != TaskState::failed && task.state != TaskState::rejected) ||
      says("no longer meets constraints")) {
    return {};
  }
  if (says("No such image") || says("pull access denied") || says("manifest unknown") ||
      says("failed to resolve reference") || says("no matching manifest")) {
    return {"ImageUnavailable", task.error};
  }
  if (says("unhealthy container")) return {"Unhealthy", "its health check failed"};
  if (says("non-zero exit")) return {"Crashed", fmt::format("it exited with code {}", task.exit_code)};
  return {"StartFailed", task.error};
}

}  // namespace

void count_failures(const View& view, const Progress& progress, Record& record) {
  const swarm::Service* live = view.live();
  if (live == nullptr) return;
  const bool is_written = progress.target && !progress.gap.replaces_tasks;
  std::vector<const swarm::Task*> tasks;
  for (const swarm::Task& task : view.swarm.tasks_of(live->id)) tasks.push_back(&task);
  std::ranges::sort(tasks, {}, &swarm::Task::version);

  std::set<std::string> counted;
  for (const swarm::Task* task : tasks) {
    if (record.counted.contains(task->id)) {
      counted.insert(task->id);
      continue;
    }
    const auto [reason, message] = cause_of_end(view, *task, live->normal);
    if (reason.empty()) continue;
    counted.insert(task->id);
    ++record.restarts;
    record.failures.push_back({task->id, task->slot, view.swarm.hostname_of(*task),
                               format_time(reason == "NodeDown" ? view.now : task->since), reason, message,
                               task->exit_code});
    if (record.failures.size() > failures_kept) record.failures.erase(record.failures.begin());
    if (reason != "NodeDown" && is_written && is_current(view.swarm, *live, *task)) {
      ++record.rollout.strikes[slot_of(*task, live->normal)];
    }
  }
  record.counted = std::move(counted);
}

bool is_broken(const View& view, const Progress& progress, const Record& record) {
  const swarm::Service* live = view.live();
  const Tally& tally = progress.tally;
  if (live == nullptr || !progress.target || progress.stable) return false;
  const Json& policy = dig(live->normal, "TaskTemplate", "RestartPolicy");
  const std::int64_t attempts = integer_of(dig(policy, "MaxAttempts"));
  const bool may_give_up = policy.contains("Condition") || attempts > 0;
  const std::int64_t limit = dig(policy, "Condition") == "none" ? 1
                             : attempts > 0 ? std::min(attempts, crash_loop_strikes - 1) + 1
                                            : crash_loop_strikes;
  const bool is_short = std::ssize(tally.occupied) + tally.completed < tally.desired;
  // Swarm marks a failed task `shutdown` in the same step in which it makes the next, if it makes one.
  const auto is_undecided = [](const swarm::Task& task) {
    return task.has_ended() && task.desired <= swarm::TaskState::complete;
  };
  const bool has_given_up = may_give_up && is_short && !spec::is_job(live->normal) &&
                            std::ranges::none_of(view.swarm.tasks_of(live->id), is_undecided);
  return std::ranges::any_of(record.rollout.strikes, [&](const auto& slot) {
    return slot.second >= limit || (has_given_up && !tally.occupied.contains(slot.first));
  });
}

const Failure* last_own_failure(const Record& record) {
  const auto found = std::find_if(record.failures.rbegin(), record.failures.rend(),
                                  [](const Failure& each) { return each.reason != "NodeDown"; });
  return found == record.failures.rend() ? nullptr : &*found;
}

}  // namespace af::reconcile
