#include "reconcile/rollout.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "reconcile/admission.hpp"
#include "reconcile/failures.hpp"
#include "reconcile/placement.hpp"
#include "reconcile/revise.hpp"
#include "reconcile/trial.hpp"
#include "spec/normalise.hpp"
#include "spec/schema.hpp"
#include "spec/service.hpp"

namespace af::reconcile {
namespace {

std::int64_t milliseconds_of(Time time) {
  return time.time_since_epoch().count();
}

void restart_clock(Rollout& rollout, Revision revision) {
  rollout.revision = revision;
  rollout.since = rollout.progress = 0;
  rollout.reached = false;
}

/// One pass over one service's rollout.
class Stepper {
 public:
  Stepper(const View& view, Record& record)
      : view_(view),
        dossier_(view.dossier()),
        desired_(*dossier_.desired),
        spec_(desired_.blueprint.spec),
        live_(view.live()),
        record_(record),
        rollout_(record.rollout),
        stable_identity_(record.stable.revision != 0 ? identity_of(record.stable) : "") {}

  Progress run() {
    begin();
    assess();
    count_failures(view_, progress_, record_);
    judge();
    advance_trial(view_, record_, progress_);
    if (rollout_.setback.reason.empty() && has_failed() && can_give_up()) {
      give_up();
      assess();
      judge();
    }
    // A new home changes the target.
    if (note_homes()) {
      assess();
      judge();
      advance_trial(view_, record_, progress_);
    }
    if (view_.fresh) note_success();
    return std::move(progress_);
  }

 private:
  void begin() {
    if (rollout_.revision == desired_.blueprint.revision) return;
    const Controls& controls = dossier_.controls;
    const bool has_other_test =
        rollout_.setback.reason == "TestFailed" && !is_of_same_test(record_.trial, spec_);
    if (rollout_.identity != desired_.identity || rollout_.retry != controls.retry || has_other_test) {
      const bool from_stable =
          !rollout_.setback.reason.empty() ||
          (rollout_.admitted ? rollout_.identity == stable_identity_ : rollout_.from_stable);
      rollout_ = {.identity = desired_.identity, .retry = controls.retry, .from_stable = from_stable};
    }
    if (std::exchange(rollout_.restart, controls.restart) != controls.restart) rollout_.strikes.clear();
    restart_clock(rollout_, desired_.blueprint.revision);
    if (dig(spec_, "Movable") == true) record_.homes.clear();
  }

  /// The stable revision's instances, with the desired revision's number of them and all else.
  Blueprint fallback() const {
    Blueprint blueprint{record_.stable.revision, spec_, record_.stable.pins};
    for (const char* field : {"TaskTemplate", "EndpointSpec"}) {
      blueprint.spec.erase(field);
      if (record_.stable.spec.contains(field)) blueprint.spec[field] = record_.stable.spec[field];
    }
    if (!rollout_.setback.reason.empty() && spec_.contains("RollbackConfig")) {
      blueprint.spec["UpdateConfig"] = spec_["RollbackConfig"];
    }
    return blueprint;
  }

  /// The desired revision's target, if nothing stands against writing it.
  std::optional<Target> admit() {
    auto target = resolve_target(view_, desired_.blueprint, dossier_.controls, record_);
    if (!target) {
      progress_.hold = target.error();
    } else if (const std::string field =
                   spec::unsupported_field(spec::service_schema(), target->service, view_.swarm.api);
               !field.empty()) {
      progress_.hold = {State::failed, "Unsupported",
                        fmt::format("{}, but the engine has 1.{}. Upgrade Docker, or leave the field out.",
                                    field, view_.swarm.api)};
    } else if (live_ == nullptr || (!rollout_.admitted && gap_between(*live_, *target).replaces_tasks)) {
      progress_.hold = unmet_dependency(view_);
    }
    if (!progress_.hold && !rollout_.admitted) check_update(view_, *target, progress_);
    if (progress_.hold || progress_.image_check) return std::nullopt;
    // The time that it waited for a node is not held against its instances.
    if (!std::exchange(rollout_.admitted, true)) rollout_.since = 0;
    return std::move(*target);
  }

  void assess() {
    progress_ = {};
    const bool is_set_back = !rollout_.setback.reason.empty();
    if (!is_set_back) progress_.target = admit();
    // An old revision of a job is never run again.
    const bool may_fall_back = record_.stable.revision != 0 && !spec::is_job(spec_);
    if (!progress_.target && may_fall_back &&
        (is_set_back || (!rollout_.admitted && rollout_.from_stable && live_ != nullptr))) {
      auto target = resolve_target(view_, fallback(), dossier_.controls, record_);
      if (target) progress_.target = std::move(*target);
      progress_.is_fallback = true;
    }
    if (progress_.target && live_ != nullptr) progress_.gap = gap_between(*live_, *progress_.target);
    const bool is_right = progress_.target && !progress_.gap.replaces_tasks;
    progress_.tally =
        count_tasks(view_, progress_.target ? progress_.target->service : spec_, live_, is_right);
  }

  void judge() {
    const Tally& tally = progress_.tally;
    const bool is_written = progress_.target && live_ != nullptr && progress_.gap.fields.empty();
    const bool is_job = spec::is_job(spec_);
    const bool has_lasted = tally.age >= spec::monitor_period(spec_);
    // After a failure, a moment of running proves nothing.
    const bool is_credible = rollout_.strikes.empty() || has_lasted;
    const bool is_full = tally.updated + tally.completed >= tally.desired || (is_job && tally.updated > 0);
    const bool has_place = tally.desired > 0 || !spec::is_global(spec_);
    progress_.whole = is_written && is_full && has_place && is_credible && !tally.surplus &&
                      (tally.desired > 0 || !tally.stopping);
    progress_.stable = progress_.whole && (is_job ? tally.completed >= tally.desired : has_lasted) &&
                       (!tally.stopping || record_.stable.revision == desired_.blueprint.revision);
    progress_.stalled = is_written && tally.surplus && live_->update_state.ends_with("paused");
    progress_.broken = !progress_.whole && is_broken(view_, progress_, record_);

    const bool waits_for_others = progress_.hold && progress_.hold->state != State::pending;
    const std::int64_t done = progress_.hold ? 0 : tally.updated + tally.completed;
    if (waits_for_others) {
      rollout_.since = 0;
    } else if (!rollout_.reached && (rollout_.since == 0 || done > rollout_.progress)) {
      rollout_.since = milliseconds_of(view_.now);
      rollout_.progress = done;
    }
    if (!waits_for_others && !rollout_.reached && (progress_.hold || !progress_.whole)) {
      const Time since = std::max(Time(Time::duration(rollout_.since)), view_.swarm.connected_since);
      progress_.time_left = spec::progress_deadline(spec_) - (view_.now - since);
    }
  }

  bool has_failed() const {
    if ((progress_.is_overdue() && view_.fresh) || progress_.test == "FAIL") return true;
    if (progress_.hold) return progress_.hold->reason == "ImageUnavailable";
    if (progress_.image_check) return false;
    const Json& ratio = dig(spec_, "UpdateConfig", "MaxFailureRatio");
    const double tolerated =
        (ratio.is_null() ? 0.0 : ratio.get<double>()) * static_cast<double>(progress_.tally.desired);
    return progress_.broken || progress_.stalled || static_cast<double>(rollout_.strikes.size()) > tolerated;
  }

  bool can_give_up() const {
    const std::string& action = text_of(dig(spec_, "UpdateConfig", "FailureAction"));
    const bool has_other = !stable_identity_.empty() && stable_identity_ != desired_.identity;
    return has_other && !spec::is_job(spec_) && action != "pause" && action != "continue";
  }

  void give_up() {
    const Verdict cause = obstacle_of(view_, record_, progress_);
    const Failure* failure = rollout_.strikes.empty() || progress_.hold ? nullptr : last_own_failure(record_);
    rollout_.setback = {cause.reason, cause.message, failure != nullptr ? failure->id : ""};
    if (progress_.test == "FAIL") rollout_.setback = {cause.reason, cause.message, "", record_.trial.logs};
    rollout_.strikes.clear();
    restart_clock(rollout_, rollout_.revision);
  }

  void note_success() {
    if (!progress_.whole) return;
    record_.running_revision = progress_.is_fallback ? record_.stable.revision : desired_.blueprint.revision;
    if (progress_.stable) rollout_.strikes.clear();
    if (progress_.hold || progress_.image_check) return;
    rollout_.reached = true;
    // With no replicas a template has shown nothing, so it is none to go back to.
    const bool is_tried = progress_.tally.desired > 0 || stable_identity_ == desired_.identity;
    if (!progress_.stable || progress_.is_fallback || !is_tried || progress_.is_untested ||
        record_.stable.revision == desired_.blueprint.revision) {
      return;
    }
    record_.stable = desired_.blueprint;
    std::vector<Revision>& revisions = record_.stable_revisions;
    revisions.push_back(desired_.blueprint.revision);
    if (revisions.size() > history_length) revisions.erase(revisions.begin());
  }

  /// Returns true if a volume's node became known.
  bool note_homes() {
    if (!progress_.target || live_ == nullptr || progress_.gap.replaces_tasks || progress_.tally.surplus ||
        !stays_with_volumes(spec_)) {
      return false;
    }
    const swarm::Task* writer = nullptr;
    const auto rank = [](const swarm::Task& task) { return std::pair(task.is_wanted(), task.version); };
    for (const swarm::Task& task : view_.swarm.tasks_of(live_->id)) {
      const bool has_run = task.has_container && task.state >= swarm::TaskState::running &&
                           task.state != swarm::TaskState::rejected;
      if (!has_run || !is_current(view_.swarm, *live_, task) || view_.swarm.node_of(task) == nullptr) {
        continue;
      }
      if (writer == nullptr || rank(task) > rank(*writer)) writer = &task;
    }
    if (writer == nullptr) return false;
    const Home home{writer->node_id, view_.swarm.hostname_of(*writer)};
    bool found = false;
    for (const std::string& volume : spec::local_volumes(progress_.target->service)) {
      found |= record_.homes.try_emplace(volume, home).second;
    }
    return found;
  }

  const View& view_;
  const Dossier& dossier_;
  const Desired& desired_;
  const Json& spec_;
  const swarm::Service* live_;
  Record& record_;
  Rollout& rollout_;
  const std::string stable_identity_;
  Progress progress_;
};

Verdict failure_verdict(const Failure& failure, const Progress& progress) {
  Verdict verdict{.reason = failure.reason};
  const std::string advice =
      failure.reason == "ImageUnavailable"
          ? "Check the image's name, and that afd's user has logged in to its registry."
      : failure.reason == "StartFailed" ? "Check its command and mounts."
                                        : "See its log.";
  if (progress.broken && (failure.reason == "Crashed" || failure.reason == "Exited")) {
    verdict.reason = "CrashLoop";
  }
  verdict.message =
      fmt::format("An instance on {} failed: {}. {}", printable(failure.node), failure.message, advice);
  return verdict;
}

}  // namespace

Progress advance_rollout(const View& view, Record& record) {
  return Stepper(view, record).run();
}

Verdict obstacle_of(const View& view, const Record& record, const Progress& progress) {
  if (progress.hold) return *progress.hold;
  if (progress.test == "FAIL") return {State::failed, "TestFailed", record.trial.message};
  const Tally& tally = progress.tally;
  const Json& service = view.dossier().desired->blueprint.spec;
  if (progress.target && (!tally.unplaced.empty() || (tally.desired == 0 && spec::is_global(service)))) {
    const std::string why = why_no_node(view.swarm, progress.target->service, record.service_id);
    return no_node_for(view, *progress.target, why.empty() ? tally.unplaced : why);
  }
  if (const Failure* failure = last_own_failure(record);
      failure != nullptr && !record.rollout.strikes.empty()) {
    return failure_verdict(*failure, progress);
  }
  if (progress.stalled) {
    return {.reason = "UpdatePaused", .message = "Swarm has paused the update after a failure."};
  }
  if (progress.is_overdue()) {
    return {.reason = "DeadlineExceeded",
            .message =
                fmt::format("It made no progress for {}. Check its health check, or raise ProgressDeadline.",
                            format_duration(spec::progress_deadline(service)))};
  }
  return {};
}

}  // namespace af::reconcile
