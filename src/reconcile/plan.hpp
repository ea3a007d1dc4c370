#pragma once

#include "reconcile/decide.hpp"
#include "reconcile/rollout.hpp"

namespace af::reconcile {

/// The next call to the engine for a service that is absent or ours, if one is needed.
Action plan(const View& view, const Record& record, const Progress& progress);

/// The failed task whose last lines explain the state; null if none does, or Swarm has forgotten it.
const swarm::Task* task_to_quote(const View& view, const Record& record, const Progress& progress);

}  // namespace af::reconcile
