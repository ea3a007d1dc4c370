#pragma once

#include <string>

#include "swarm/snapshot.hpp"

// Swarm's rules of placement, so that we know where a global service belongs, and that an update could
// not start, before anything is stopped for it. Each takes the normal form of a task template.
namespace af::reconcile {

bool meets_constraints(const swarm::Node& node, const Json& task_template);
/// Swarm would give the node a new task, if it has room.
bool is_eligible(const swarm::Node& node, const Json& task_template);

/// Empty if some node could run an instance of `service`, with the tasks of `own_id` out of the way.
/// Else what stands against it.
std::string why_no_node(const swarm::Snapshot& swarm, const Json& service, const std::string& own_id);

}  // namespace af::reconcile
