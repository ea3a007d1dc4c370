#include "reconcile/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "reconcile/ownership.hpp"
#include "spec/schema.hpp"
#include "spec/service.hpp"

namespace af::reconcile {
namespace {

/// More would make the value too large to read in one piece.
constexpr std::size_t most_instances_listed = 1000;

Verdict in_state(State state, Verdict verdict) {
  verdict.state = state;
  return verdict;
}

Verdict verdict_on_setback(const View& view, const Record& record, const Progress& progress) {
  const Setback& setback = record.rollout.setback;
  const Revision good = record.stable.revision;
  if (!progress.target || progress.broken || progress.is_overdue()) {
    const std::string why = progress.target ? obstacle_of(view, record, progress).message
                                            : "A network, config or secret of it is gone.";
    return {State::failed, "RollbackFailed",
            fmt::format("{} Revision {} does not run again either: {}", setback.message, good, why)};
  }
  if (!record.rollout.reached) {
    return {State::updating, "RollingBack",
            fmt::format("{} Going back to revision {}.", setback.message, good)};
  }
  return {State::rolled_back, setback.reason,
          fmt::format("{} Revision {} is in place. Apply a mended spec, or retry.", setback.message, good)};
}

Verdict verdict_on_shortfall(const View& view, const Record& record, const Progress& progress) {
  const Tally& tally = progress.tally;
  const std::string count = fmt::format("{} of {} instances run.", tally.running, tally.desired);
  if (!progress.gap.fields.empty() || view.live() == nullptr || tally.surplus ||
      tally.running == tally.desired) {
    return {tally.running < tally.desired ? State::degraded : State::updating, "Drift",
            "The swarm differs from the desired state, and is being brought back."};
  }
  for (const swarm::Task& task : view.swarm.tasks_of(record.service_id)) {
    if (task.state != swarm::TaskState::running || view.swarm.is_in_touch(task)) continue;
    return {State::degraded, "NodeDown",
            fmt::format("{} The node {} does not answer.", count, printable(view.swarm.hostname_of(task)))};
  }
  return {State::degraded, "InstancesMissing", count};
}

}  // namespace

Verdict verdict_on_rollout(const View& view, const Record& record, const Progress& progress) {
  const Notes& notes = view.notes;
  const Tally& tally = progress.tally;
  if (!notes.refusal_reason.empty() && !progress.whole) {
    return {State::failed, notes.refusal_reason, notes.trouble};
  }
  if (!record.rollout.setback.reason.empty()) return verdict_on_setback(view, record, progress);
  if (progress.hold) return progress.is_overdue() ? in_state(State::failed, *progress.hold) : *progress.hold;
  if (progress.image_check) return {State::updating, "", "Checking that the new image can be had."};
  if (progress.test == "FAIL") return obstacle_of(view, record, progress);
  if (progress.whole) {
    const bool has_work = tally.desired > 0 || spec::is_job(progress.target->service);
    return {!has_work                          ? State::stopped
            : tally.completed >= tally.desired ? State::completed
                                               : State::running};
  }

  Verdict obstacle = obstacle_of(view, record, progress);
  const bool was_stable = record.stable.revision == record.rollout.revision;
  if (progress.broken) {
    return in_state(was_stable && tally.running > 0 ? State::degraded : State::failed, obstacle);
  }
  if (progress.is_overdue() || (progress.stalled && !was_stable)) return in_state(State::failed, obstacle);
  if (obstacle.state == State::pending) {
    return in_state(record.rollout.reached && tally.running > 0 ? State::degraded : State::pending, obstacle);
  }
  if (record.rollout.reached) {
    if (spec::is_job(progress.target->service)) {
      return in_state(obstacle.reason.empty() ? State::starting : State::degraded, obstacle);
    }
    return obstacle.reason.empty() ? verdict_on_shortfall(view, record, progress)
                                   : in_state(State::degraded, obstacle);
  }
  if (obstacle.reason.empty() && !notes.trouble.empty()) {
    obstacle = {.reason = "Retrying", .message = notes.trouble};
  }
  return in_state(record.running_revision != 0 && view.live() != nullptr ? State::updating : State::starting,
                  obstacle);
}

Verdict verdict_on_removal(const View& view, const Record& record) {
  if (const std::vector<std::string> first = stopping_dependents(view, record); !first.empty()) {
    return {State::removing, "DependentsStopping", "It waits for " + join(first) + " to stop."};
  }
  if (!view.notes.trouble.empty()) return {State::removing, "Retrying", view.notes.trouble};
  for (const swarm::Task* task : remains_of(view, record)) {
    if (view.swarm.node_of(*task)->state != "down") continue;
    return {State::removing, "NodeDown",
            fmt::format(
                "A container may still run on {}, which does not answer. Bring the node back, or remove it "
                "with docker node rm.",
                printable(view.swarm.hostname_of(*task)))};
  }
  return {State::removing};
}

Verdict verdict_on_engine(const swarm::Fault& fault) {
  using Kind = swarm::Fault::Kind;
  const char* reason = fault.kind == Kind::not_a_manager ? "NotAManager"
                       : fault.kind == Kind::no_quorum   ? "NoQuorum"
                       : fault.kind == Kind::version     ? "EngineVersion"
                                                         : "EngineUnreachable";
  return {State::unknown, reason,
          "The Docker engine cannot be used: " + fault.message + ". afd keeps trying."};
}

Status status_of(const View& view, const Record& record, const Verdict& verdict, const Tally& tally) {
  const std::optional<Desired>& desired = view.dossier().desired;
  Status status{
      .name = view.name,
      .revision = desired                            ? desired->blueprint.revision
                  : verdict.state == State::orphaned ? 0
                                                     : record.tombstone.at.revision,
      .state = verdict.state,
      .reason = verdict.reason,
      .message = verdict.message,
      .desired = tally.desired,
      .running = tally.running,
      .restarts = record.restarts,
      .failures = record.failures,
  };
  // Instances of the stable revision are not what was asked for.
  if (record.rollout.admitted && record.rollout.setback.reason.empty()) {
    status.updated = tally.updated;
    status.completed = tally.completed;
  }
  if (tally.running > 0 || status.is_success()) status.running_revision = record.running_revision;
  if (desired) {
    status.stack = desired->stack;
    status.warnings = desired->warnings;
  } else if (view.dossier().status) {
    status.stack = view.dossier().status->stack;
  } else if (view.live() != nullptr) {
    status.stack = text_of(dig(view.live()->normal, "Labels", spec::label::stack));
  }
  for (const swarm::Task* task : tally.instances) {
    if (status.instances.size() == most_instances_listed) break;
    const bool is_known = task->has_ended() || task->node_id.empty() || view.swarm.is_in_touch(*task);
    status.instances.push_back({task->id, task->slot, view.swarm.hostname_of(*task),
                                is_known ? std::string(name_of(task->state)) : "unknown",
                                format_time(task->since),
                                task->ports.is_array() ? task->ports : Json::array()});
  }
  return status;
}

}  // namespace af::reconcile
