#pragma once

#include "reconcile/rollout.hpp"

namespace af::reconcile {

/// Adds the failures that the record does not have yet. Swarm keeps only a few ended tasks, so they are
/// counted as they come. Those of the target's template are also strikes against their slots.
void count_failures(const View& view, const Progress& progress, Record& record);

/// True if a slot has failed too often, or Swarm has given it up.
bool is_broken(const View& view, const Progress& progress, const Record& record);

/// The latest failure that the service itself is to blame for; null if there is none.
const Failure* last_own_failure(const Record& record);

}  // namespace af::reconcile
