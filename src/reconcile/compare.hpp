#pragma once

#include <string>
#include <vector>

#include "reconcile/target.hpp"

// How a service in the swarm differs from its target, and what to send so that no more restarts than must.
namespace af::reconcile {

struct Gap {
  /// Closing it replaces every task.
  bool replaces_tasks = false;
  /// The fields that differ, without their values; empty if there is no gap.
  std::vector<std::string> fields;
};

Gap gap_between(const swarm::Service& live, const Target& target);
/// It lacks the token, address or authority that its next rollout will bring.
bool has_other_credentials(const swarm::Service& live, const Target& target);

/// The body of a create, or of an update of `live`. Wherever the service or one of its tasks already has
/// the right task template, that is sent back to the letter: to the engine, even an empty object or
/// another order of variables is a new template.
Json engine_spec(const Target& target, const swarm::Service* live, const std::vector<swarm::Task>& tasks,
                 const std::string& il_id, const Stamp& stamp);

}  // namespace af::reconcile
