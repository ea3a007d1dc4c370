#pragma once

#include <string>
#include <vector>

#include "reconcile/view.hpp"

namespace af::reconcile {

/// What a service should be in the swarm: a blueprint with its names resolved.
struct Target {
  /// The normal form of the Engine's fields, comparable with `swarm::Service::normal`.
  Json service;
  /// Its task template without what we add to containers. A service that lacks those additions, as an
  /// adopted one does, is not restarted for them.
  Json bare_template;
  /// The spec's own `ForceUpdate`.
  std::int64_t force_update = 0;
  /// The IDs of configs and secrets, by kind and name.
  std::map<std::pair<std::string, std::string>, std::string> file_ids;
  /// Where its volumes keep it; empty if it may move.
  std::vector<Home> homes;
  /// Those that its containers have are of no use any more, so a restart is no loss.
  bool needs_credentials = false;
};

/// Marks the containers of one `restart`.
inline constexpr const char* restart_label = "af.restart";

/// True if the service is to stay with its local volumes.
bool stays_with_volumes(const Json& service);

/// Fails with what the service must wait for.
Result<Target, Verdict> resolve_target(const View& view, const Blueprint& blueprint, const Controls& controls,
                                       const Record& record);

/// The object in the swarm that holds a declared version, or null.
const swarm::Object* find_version(const swarm::Snapshot& swarm, const Catalog& catalog,
                                  const ObjectVersion& version);

}  // namespace af::reconcile
