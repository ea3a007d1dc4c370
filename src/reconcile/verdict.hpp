#pragma once

#include "reconcile/rollout.hpp"

// The status function: which state a service is in, and why. This is where Truthful is kept.
namespace af::reconcile {

/// For a service that is absent or ours, and not paused.
Verdict verdict_on_rollout(const View& view, const Record& record, const Progress& progress);
/// For a deleted service that is not gone yet.
Verdict verdict_on_removal(const View& view, const Record& record);
Verdict verdict_on_engine(const swarm::Fault& fault);

/// The whole value for `AFCurrentStates`, but for `stable` and `logs`.
Status status_of(const View& view, const Record& record, const Verdict& verdict, const Tally& tally);

}  // namespace af::reconcile
