#pragma once

#include "reconcile/rollout.hpp"

// A spec's `Test`: a job that runs once after each rollout (to Swarm, a service of one replica that is never
// restarted), and has to pass before the service is stable. The service's own decision makes the job and
// reads its end. The job is removed by a decision under its own name, so none is left behind whatever becomes
// of the service.
namespace af::reconcile {

bool is_of_same_test(const Trial& trial, const Json& service);

/// Begins the trial once the rollout is whole, concludes it, and takes `stable` away until it has passed.
void advance_trial(const View& view, Record& record, Progress& progress);

/// The name of the job of a service's present trial; empty if there is none.
std::string trial_job_name(const std::string& il_id, const std::string& service, const Trial& trial);
/// The service for which this IL has made that job; empty if it is no such job.
std::string tested_by(const swarm::Service& job, const std::string& il_id);
/// The job's verdict is stored, or is no longer wanted.
bool is_spent(const swarm::Service& job, const Catalog& catalog);

/// The value for `AFTestResults`, and its key.
std::string trial_result(const std::string& service, Revision revision, const Trial& trial);
inline std::string trial_key(const std::string& service) {
  return "installation/" + service;
}

}  // namespace af::reconcile
