#pragma once

#include "reconcile/catalog.hpp"
#include "swarm/snapshot.hpp"

namespace af::reconcile {

/// Claims what the swarm shows and the IL has not heard of: volumes, and stacks whose names begin with
/// another's. Hooks cannot see the swarm, so this is how the guard learns that a name which looks new is not.
/// It has no operations if there is nothing to claim.
Transaction foreign_claims(const Catalog& catalog, const swarm::Snapshot& swarm);

}  // namespace af::reconcile
