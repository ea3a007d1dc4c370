#pragma once

#include "il/draft.hpp"
#include "il/rules.hpp"
#include "reconcile/guard.hpp"

namespace af::reconcile {

/// The reconciler's topics, and what a write to them checks and sets in the same transaction.
il::Rules rules(OwnPorts own_ports = nullptr);

/// The hook of `AFControls`. It takes `{"Action": ...}` under a service's name: `scale` (with `Replicas`),
/// `restart`, `retry`, `pause`, `resume`, `rollback` (with `To`), `prune`, `rekey`, and `pin` (with `Image`
/// and `Digest`).
Result<std::string> control_service(il::Draft& draft, const Operation& operation);

/// Refuses a transaction that closes a circle of `DependsOn`.
Result<> refuse_cycles(il::Draft& draft);

}  // namespace af::reconcile
