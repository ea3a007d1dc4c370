#pragma once

#include <set>
#include <string>
#include <vector>

#include "swarm/snapshot.hpp"

// Brings answers of the engine into a snapshot. What has kept its version is not parsed again.
namespace af::swarm {

/// `listed` is all services, or else those of `asked` that exist. Returns the names that changed.
std::set<std::string> merge_services(Snapshot& snapshot, const Json& listed,
                                     const std::set<std::string>* asked);

/// `listed` is all tasks, or else those of the services `asked`. Returns the IDs of the services whose
/// tasks changed.
std::set<std::string> merge_tasks(Snapshot& snapshot, const Json& listed,
                                  const std::vector<std::string>& asked, Instant now);

/// Returns true if any differs.
bool merge_objects(Snapshot& snapshot, const std::vector<Object>& listed);

}  // namespace af::swarm
