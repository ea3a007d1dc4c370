#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/loop.hpp"
#include "gateway/exchange.hpp"
#include "operations/operations.hpp"
#include "reconcile/goal.hpp"
#include "spec/document.hpp"

// The answer that every write to services gives: what it changed and, after `?wait=`, how that ended.
namespace af::operations {

struct Change {
  spec::Kind kind = spec::Kind::service;
  std::string name;
  /// `created`, `changed`, `unchanged` or `removed`.
  std::string action;
  Revision revision = 0;
  /// What of it will not reach the swarm; usually empty.
  std::string note;
};

struct Patience {
  /// For networks and configs to be in the swarm, as every wait does first.
  bool for_objects = false;
  /// None for no wait for services.
  std::optional<reconcile::Until> until;
  Duration timeout{};
};
/// From `wait` and `timeout`. Throws an `Error`.
Patience patience_of(const gateway::Exchange& exchange, Duration default_timeout = std::chrono::minutes(15));

void report(const Context& context, const gateway::ExchangePtr& exchange, const Patience& patience,
            const std::vector<Change>& changes);

}  // namespace af::operations
