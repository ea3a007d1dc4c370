#pragma once

#include "reconcile/decide.hpp"
#include "reconcile/rollout.hpp"

namespace af::reconcile {

/// The next call to the engine for a service that is absent or ours, if one is needed.
Action plan(const View& view, const Record& record, const Progress& progress);

}  // namespace af::reconcile
