#pragma once

#include <memory>

#include "operations/deployment.hpp"
#include "operations/operations.hpp"

// A secret's value passes from the request to Swarm and nowhere else. Its topic gets only Swarm's ID.
namespace af::operations {

using DeploymentPtr = std::shared_ptr<Deployment>;

bool has_secrets(const Deployment& deployment);

/// Gives each secret its text: with the ID that it has if its value is unchanged, else with a stand-in.
/// Gives the swarm's secrets, for `create_secrets`.
void match_secrets(const Context& context, const DeploymentPtr& deployment,
                   Done<std::vector<swarm::Object>> done);

/// Creates those that have a stand-in, and gives them their IDs. `created` collects those IDs.
void create_secrets(const Context& context, const DeploymentPtr& deployment,
                    const std::vector<swarm::Object>& existing,
                    const std::shared_ptr<std::vector<std::string>>& created, Done<> done);

}  // namespace af::operations
