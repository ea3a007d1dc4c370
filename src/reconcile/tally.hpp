#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reconcile/view.hpp"

namespace af::reconcile {

/// A service's tasks, counted. The engine's own counts are no use: they include the tasks of lost nodes.
struct Tally {
  std::int64_t desired = 0;
  /// Slots with an instance that runs, of any revision; never more than `desired`.
  std::int64_t running = 0;
  /// Those of them that run what is wanted.
  std::int64_t updated = 0;
  std::int64_t completed = 0;
  /// Slots in which Swarm has, or is bringing up, an instance of what is wanted.
  std::set<std::string> occupied;
  /// Instances of something else, or too many, are still meant to run.
  bool surplus = false;
  /// Instances that are no longer wanted have yet to end.
  bool stopping = false;
  /// How long the youngest of the `updated` has been seen running.
  Duration age = Duration::max();
  /// Why Swarm has found no node for an instance.
  std::string unplaced;
  std::vector<const swarm::Task*> instances;
};

/// A replica's number or, for a global service, the node.
std::string slot_of(const swarm::Task& task, const Json& service);
/// The task was made from the service's present task template, in its present run, and may stay where it is.
bool is_current(const swarm::Snapshot& swarm, const swarm::Service& live, const swarm::Task& task);
/// The task has a container, or may be about to get one.
bool may_have_container(const swarm::Task& task);

/// `wanted` is the normal form of the service as it should be. `live` may be null, and no task of it
/// counts as updated unless `is_right`.
Tally count_tasks(const View& view, const Json& wanted, const swarm::Service* live, bool is_right);

}  // namespace af::reconcile
