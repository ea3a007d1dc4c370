#pragma once

#include "reconcile/rollout.hpp"

// A trial is one run of a spec's `Test`, which has to pass after each rollout before the service is stable.
// Its runner is a Swarm service of one replica that is never restarted. The tested service's decision makes
// the runner and reads its end. A decision under the runner's own name removes it, so none is left behind
// whatever becomes of the service.
namespace af::reconcile {

bool is_of_same_test(const Trial& trial, const Json& service);

/// Begins the trial once the rollout is whole, concludes it, and takes `stable` away until it has passed.
void advance_trial(const View& view, Record& record, Progress& progress);

/// The service for which this IL has made that runner; empty if it is none.
std::string tested_by(const swarm::Service& runner, const std::string& il_id);
/// The runner's verdict is stored, or is no longer wanted.
bool is_spent(const swarm::Service& runner, const Catalog& catalog);

/// The value for `AFTestResults`, and its key.
std::string trial_result(const std::string& service, Revision revision, const Trial& trial);
inline std::string trial_key(const std::string& service) {
  return "installation/" + service;
}

}  // namespace af::reconcile
