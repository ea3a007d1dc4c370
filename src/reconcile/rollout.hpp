#pragma once

#include <optional>

#include "reconcile/compare.hpp"
#include "reconcile/decide.hpp"
#include "reconcile/tally.hpp"

namespace af::reconcile {

/// Where a managed service stands on the way to its desired state.
struct Progress {
  /// What the swarm is to be brought to now: the desired revision, or else the stable one. With neither,
  /// the service is left as it is.
  std::optional<Target> target;
  bool is_fallback = false;
  Gap gap;
  Tally tally;
  /// Why the desired revision is not being written.
  std::optional<Verdict> hold;
  std::optional<CheckImage> image_check;
  /// All instances of the target run or have finished, and nothing else is meant to.
  bool whole = false;
  /// Whole, and for long enough.
  bool stable = false;
  /// Swarm has stopped an update half-way.
  bool stalled = false;
  /// An instance has failed too often, or for good.
  bool broken = false;
  /// Until the progress deadline, while one runs.
  std::optional<Duration> time_left;

  /// As in `Status`.
  std::string test;
  /// It is stable only because it has no instance to test.
  bool is_untested = false;
  /// What a test that runs needs.
  struct {
    Action action;
    std::string runner_id;
    std::optional<Duration> time_left;
  } trial;

  bool is_overdue() const { return time_left && *time_left <= Duration{}; }
};

/// Moves the record on by what the view shows. The service is absent or ours, and not paused.
Progress advance_rollout(const View& view, Record& record);

/// Why a rollout that is not whole is not, as far as can be told. The state is left to the caller.
Verdict obstacle_of(const View& view, const Record& record, const Progress& progress);

}  // namespace af::reconcile
