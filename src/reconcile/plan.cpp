#include "reconcile/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "reconcile/failures.hpp"
#include "spec/service.hpp"

namespace af::reconcile {
namespace {

std::string reason_to_write(const View& view, const Record& record, const Progress& progress) {
  const Rollout& rollout = record.rollout;
  if (progress.is_fallback && !rollout.reached && !rollout.setback.reason.empty()) {
    return fmt::format("going back to revision {}", record.stable.revision);
  }
  const swarm::Service* live = view.live();
  const bool only_pins = progress.gap.fields == std::vector<std::string>{"Placement.Constraints"} &&
                         !progress.target->homes.empty();
  if (only_pins && parse_stamp(live->stamp).revision == rollout.revision) {
    return "keeping it with its volumes";
  }
  return rollout.reached && !only_pins ? "repairing drift" : fmt::format("revision {}", rollout.revision);
}

/// The failed task whose last lines explain the state; null if none does, or Swarm has forgotten it.
const swarm::Task* task_to_quote(const View& view, const Record& record, const Progress& progress) {
  const Failure* failure = progress.broken ? last_own_failure(record) : nullptr;
  const std::string& id = failure != nullptr ? failure->id : record.rollout.setback.task_id;
  const std::vector<swarm::Task>& tasks = view.swarm.tasks_of(record.service_id);
  const auto found = std::ranges::find(tasks, id, &swarm::Task::id);
  return found != tasks.end() && found->has_container && view.swarm.is_in_touch(*found) ? &*found : nullptr;
}

}  // namespace

Action plan(const View& view, const Record& record, const Progress& progress) {
  if (progress.image_check) return *progress.image_check;
  const swarm::Service* live = view.live();
  const std::string& il_id = view.catalog.il_id();
  const Desired& desired = *view.dossier().desired;
  if (progress.target && live == nullptr) {
    return CreateService{engine_spec(*progress.target, nullptr, {}, il_id, desired.stamp),
                         reason_to_write(view, record, progress)};
  }
  if (progress.target) {
    std::vector<std::string> fields = progress.gap.fields;
    if (live->owner != il_id && !spec::is_job(live->normal)) fields.emplace_back("owner");
    // Any update lets Swarm go on. That is right only on the way to a template that has proved itself.
    if (progress.stalled && (progress.is_fallback || record.stable.revision == desired.blueprint.revision)) {
      fields.emplace_back("resumed");
    }
    if (!fields.empty()) {
      constexpr std::size_t most_named = 8;
      if (fields.size() > most_named) fields.erase(fields.begin() + most_named, fields.end());
      return UpdateService{
          live->id, live->version,
          engine_spec(*progress.target, live, view.swarm.tasks_of(live->id), il_id, desired.stamp),
          reason_to_write(view, record, progress) + ": " + join(fields)};
    }
  }
  if (progress.trial.action.index() != 0) return progress.trial.action;
  const swarm::Task* failed = task_to_quote(view, record, progress);
  return failed != nullptr && failed->id != view.notes.log_of ? Action(ReadLog{*failed}) : Action();
}

}  // namespace af::reconcile
