#include "reconcile/decide.hpp"

#include <algorithm>

#include "reconcile/ownership.hpp"
#include "reconcile/plan.hpp"
#include "reconcile/restored.hpp"
#include "reconcile/trial.hpp"
#include "reconcile/verdict.hpp"
#include "spec/service.hpp"

namespace af::reconcile {
namespace {

/// A tally that claims no instance.
Tally nothing_seen(const View& view) {
  const std::optional<Desired>& desired = view.dossier().desired;
  return {.desired = desired ? spec::replicas_of(desired->blueprint.spec) : 0};
}

/// Docker 20.10 lets a removed job's containers run on. So a job is first made to want none.
Action removal_of(const View& view, const swarm::Service& live) {
  if (!spec::is_job(live.normal) ||
      std::ranges::none_of(view.swarm.tasks_of(live.id), &swarm::Task::is_wanted)) {
    return RemoveService{live.id};
  }
  const Json present = json_of(live.spec_text);
  Json halted = present;
  if (spec::is_global(live.normal)) {
    halted["TaskTemplate"]["Placement"]["Constraints"] = {"node.id==none"};
  } else {
    halted["Mode"]["ReplicatedJob"] = {{"MaxConcurrent", 0}, {"TotalCompletions", 0}};
  }
  if (halted == present) return {};
  halted["TaskTemplate"].emplace("Placement", Json::object());
  return UpdateService{live.id, live.version, halted, "ending its instances, as its key was deleted"};
}

void decide_removal(const View& view, Standing standing, Decision& decision) {
  const Record& record = decision.record;
  if (standing == Standing::doomed && stopping_dependents(view, record).empty()) {
    decision.action = removal_of(view, *view.live());
  }
  decision.follow = record.tombstone.service_id;
  Verdict verdict = verdict_on_removal(view, record);
  Tally tally = nothing_seen(view);
  if (view.dossier().desired) {
    verdict = {State::starting, "Replacing",
               "The deleted service of this name has to be gone first. " + verdict.message};
  } else {
    tally.instances = remains_of(view, record);
  }
  decision.status = status_of(view, record, verdict, tally);
}

/// Why the service is to be left alone, if it is.
std::optional<Verdict> reason_to_stand_back(const View& view, Standing standing, Record& record) {
  const Dossier& dossier = view.dossier();
  if (!dossier.desired) {
    return Verdict{State::orphaned, "NotDesired",
                   "This IL made it, but has no desired state for it. Adopt it, or prune it."};
  }
  if (!dossier.desired->fault.empty()) return Verdict{State::failed, "InvalidSpec", dossier.desired->fault};
  if (standing == Standing::foreign) {
    return Verdict{State::failed, "NameTaken",
                   "The swarm has a service of this name that this IL does not own. Choose another name, or "
                   "set Adopt to take it over."};
  }
  if (auto held = hold_restored(view, record)) return held;
  if (standing == Standing::ahead) {
    return Verdict{State::paused, "SwarmIsNewer",
                   "The swarm runs a later desired state than this IL has, as after a restore. Adopt it to "
                   "keep that, or resume it to go back."};
  }
  if (dossier.controls.paused) {
    return Verdict{State::paused, "PausedByUser", "Nothing is changed or repaired until it is resumed."};
  }
  return std::nullopt;
}

void warn_about_credentials(const View& view, const Progress& progress, Status& status) {
  const Contact& contact = view.catalog.contact();
  if (!view.catalog.grants().contains(view.name)) return;
  const Dossier& dossier = view.dossier();
  if (progress.is_fallback &&
      dig(dossier.record.stable.spec, "Topics") != dig(dossier.desired->blueprint.spec, "Topics")) {
    status.warnings.emplace_back(
        "An earlier revision runs, but with the Topics of the desired one. To give it its own, roll it "
        "back.");
  }
  if (!contact.trouble.empty()) {
    status.warnings.push_back("It may not reach the IL at " + contact.url + ": " + contact.trouble +
                              ". See afd's --advertise.");
  }
  if (progress.target && view.live() != nullptr && !progress.gap.replaces_tasks &&
      has_other_credentials(*view.live(), *progress.target)) {
    status.warnings.emplace_back(
        "It runs without the IL's present address, authority or token, until its next rollout. To have them "
        "now, restart it.");
  }
}

void decide_rollout(const View& view, Decision& decision) {
  Record& record = decision.record;
  const Progress progress = advance_rollout(view, record);
  Setback& setback = record.rollout.setback;
  if (!setback.task_id.empty() && setback.task_id == view.notes.log_of) {
    setback.logs = view.notes.log;
    setback.task_id.clear();
  }
  decision.action = plan(view, record, progress);
  if (record.needs_credentials && progress.target && view.live() != nullptr &&
      !has_other_credentials(*view.live(), *progress.target)) {
    record.needs_credentials = false;
  }

  const Verdict verdict = verdict_on_rollout(view, record, progress);
  Status& status = decision.status.emplace(status_of(view, record, verdict, progress.tally));
  status.stable = status.is_success() && progress.stable;
  warn_about_credentials(view, progress, status);
  status.test = setback.reason == "TestFailed" ? "FAIL" : progress.test;
  if (status.test == "RUNNING" && status.message.empty()) {
    status.message = "Its installation test is running.";
  }
  status.logs = progress.broken ? view.notes.log : progress.test == "FAIL" ? record.trial.logs : setback.logs;
  // Whoever waits gets one answer, so the first word of a failure should have its log.
  if (std::holds_alternative<ReadLog>(decision.action) && view.notes.log_of.empty()) {
    decision.status = view.dossier().status;
  }

  if (view.live() != nullptr && progress.target && !progress.stable && !progress.broken &&
      progress.test != "FAIL") {
    decision.follow = progress.trial.runner_id.empty() ? view.live()->id : progress.trial.runner_id;
  }
  const Duration monitor = spec::monitor_period(view.dossier().desired->blueprint.spec);
  if (progress.time_left > Duration{}) decision.revisit = progress.time_left;
  if (const auto left = progress.trial.time_left; left > Duration{}) {
    decision.revisit = std::min(decision.revisit.value_or(Duration::max()), *left);
  }
  if (progress.tally.age < monitor) {
    decision.revisit = std::min(decision.revisit.value_or(Duration::max()), monitor - progress.tally.age);
  }
}

}  // namespace

Decision decide(const View& view) {
  const Dossier& dossier = view.dossier();
  Decision decision{dossier.record};
  Record& record = decision.record;
  if (view.engine_fault) {
    Verdict verdict = verdict_on_engine(*view.engine_fault);
    if (!dossier.desired && dossier.status && dossier.status->state == State::removing) {
      verdict.state = State::removing;
    }
    if (dossier.status) decision.status = status_of(view, record, verdict, nothing_seen(view));
    return decision;
  }

  settle_ownership(view, record);
  const Standing standing = standing_of(view, record);
  if (!record.tombstone.service_id.empty()) {
    decide_removal(view, standing, decision);
  } else if (!dossier.desired && standing != Standing::ours) {
    decision.status = std::nullopt;
    const swarm::Service* runner = view.live();
    if (runner != nullptr && !tested_by(*runner, view.catalog.il_id()).empty() &&
        is_spent(*runner, view.catalog)) {
      decision.action = RemoveService{runner->id, "the installation test is over"};
    }
  } else if (const auto verdict = reason_to_stand_back(view, standing, record)) {
    const bool is_ours = standing == Standing::ours || standing == Standing::ahead;
    decision.status =
        status_of(view, record, *verdict,
                  is_ours ? count_tasks(view, view.live()->normal, view.live(), false) : nothing_seen(view));
  } else {
    decide_rollout(view, decision);
  }
  return decision;
}

}  // namespace af::reconcile
