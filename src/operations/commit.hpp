#pragma once

#include "operations/operations.hpp"
#include "operations/report.hpp"

// The way from a request that changes services to its transaction's result.
namespace af::operations {

struct Applied {
  std::vector<Change> changes;
  Commit commit;
};

/// `changes` has one for each operation, in their order, and may have more that are complete already.
/// The result gives them their revisions, and adds the services that roll for a config or secret.
void commit_changes(const Context& context, const gateway::Exchange& exchange, Transaction transaction,
                    std::vector<Change> changes, Done<Applied> done);

/// The same, and answers. Throws an `Error` for bad parameters.
void commit_and_report(const Context& context, const gateway::ExchangePtr& exchange, Transaction transaction,
                       std::vector<Change> changes);

/// A handler that answers a repeated `Idempotency-Key` from its receipt, before `handler` could judge the
/// request by what has happened since.
gateway::Handler once(const Context& context,
                      std::function<void(const Context&, const gateway::ExchangePtr&)> handler);

}  // namespace af::operations
