#include "operations/operations.hpp"

#include "reconcile/verdict.hpp"

namespace af::operations {

reconcile::View Context::view_of(const std::string& name) const {
  static const swarm::Snapshot unseen;
  static const std::optional<swarm::Fault> no_fault;
  static const reconcile::Notes no_notes;
  static const std::map<std::string, reconcile::Notes> no_object_notes;
  if (reconciler != nullptr) return reconciler->view_of(name);
  return {name, catalog, unseen, no_fault, no_notes, no_object_notes, loop.now(), {}};
}

const swarm::Snapshot& Context::swarm() const {
  if (reconciler == nullptr) {
    throw Error{Code::unavailable, "This afd runs with --no-reconcile, so it sees no swarm."};
  }
  const swarm::Observer& observer = reconciler->observer();
  if (observer.fault()) {
    throw Error{Code::unavailable, reconcile::verdict_on_engine(*observer.fault()).message};
  }
  if (observer.snapshot().api == 0) throw Error{Code::unavailable, "afd has not seen the swarm yet."};
  return observer.snapshot();
}

void add_routes(gateway::Router& router, const Context& context) {
  add_wait_routes(router, context);
  add_apply_routes(router, context);
  add_service_routes(router, context);
  add_kill_route(router, context);
  add_token_routes(router, context);
  add_log_routes(router, context);
}

}  // namespace af::operations
