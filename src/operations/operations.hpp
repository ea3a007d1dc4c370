#pragma once

#include <string>

#include "gateway/router.hpp"
#include "reconcile/reconciler.hpp"

// The REST routes that know about services. The gateway itself knows only topics.
namespace af::operations {

struct Context {
  Loop& loop;
  const reconcile::Catalog& catalog;
  /// Both are null on a node that does not reconcile.
  swarm::Engine* engine = nullptr;
  const reconcile::Reconciler* reconciler = nullptr;
  /// Keys the hashes by which an unchanged secret is recognised. It is in no topic.
  std::string secret_key;

  /// Without a reconciler, the swarm in it is empty and its API version 0.
  reconcile::View view_of(const std::string& name) const;
  /// Throws an `Error` if the swarm cannot be seen.
  const swarm::Snapshot& swarm() const;
};

/// To be added before the topic routes, which would otherwise take `?wait=`.
void add_routes(gateway::Router& router, const Context& context);

void add_wait_routes(gateway::Router& router, const Context& context);
void add_apply_routes(gateway::Router& router, const Context& context);
void add_service_routes(gateway::Router& router, const Context& context);
void add_kill_route(gateway::Router& router, const Context& context);
void add_token_routes(gateway::Router& router, const Context& context);
void add_log_routes(gateway::Router& router, const Context& context);

}  // namespace af::operations
