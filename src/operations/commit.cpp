#include "operations/commit.hpp"

#include "reconcile/topics.hpp"

namespace af::operations {
namespace {

std::string memo_of(const std::vector<Change>& changes) {
  Json memo = Json::array();
  for (const Change& each : changes) {
    memo.push_back({each.kind, each.name, each.action, each.revision, each.note});
  }
  return dump(memo);
}

std::vector<Change> changes_in(const std::string& memo) {
  std::vector<Change> changes;
  for (const Json& each : json_of(memo)) changes.push_back({each[0], each[1], each[2], each[3], each[4]});
  return changes;
}

void add_rolled_services(const Context& context, bool dry_run, Applied& applied) {
  std::set<std::string> named;
  bool may_roll = false;
  for (const Change& change : applied.changes) {
    if (change.kind == spec::Kind::service) named.insert(change.name);
    may_roll |= change.kind != spec::Kind::service && change.action != "unchanged";
  }
  if (!may_roll) return;
  for (const Event& event : applied.commit.events) {
    if (event.topic == reconcile::topic::desired && named.insert(event.entry->key).second) {
      applied.changes.push_back({.name = event.entry->key, .action = "changed"});
    }
  }
  if (dry_run) return;
  const Revision revision = applied.commit.cursor.revision;
  for (const auto& [name, dossier] : context.catalog.services()) {
    if (dossier.desired && dossier.desired->blueprint.revision == revision && !named.contains(name)) {
      applied.changes.push_back({.name = name, .action = "changed", .revision = revision});
    }
  }
}

Applied applied_by(const Context& context, std::vector<Change> changes, Commit commit, bool dry_run) {
  if (commit.repeated) changes = changes_in(commit.memo);
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (changes[i].revision != 0) continue;
    const Commit::Outcome& outcome = commit.outcomes.at(i);
    changes[i].revision = outcome.revision;
    if (!outcome.changed && changes[i].action != "removed") changes[i].action = "unchanged";
  }
  Applied applied{std::move(changes), std::move(commit)};
  add_rolled_services(context, dry_run, applied);
  return applied;
}

}  // namespace

void commit_changes(const Context& context, const gateway::Exchange& exchange, Transaction transaction,
                    std::vector<Change> changes, Done<Applied> done) {
  transaction.idempotency = exchange.idempotency();
  if (!transaction.idempotency.key.empty()) transaction.idempotency.memo = memo_of(changes);
  auto finish = [&context, changes = std::move(changes), dry_run = transaction.dry_run,
                 done = std::move(done)](Result<Commit> commit) mutable {
    commit ? done(applied_by(context, std::move(changes), std::move(*commit), dry_run))
           : done(commit.error());
  };
  exchange.client->commit(std::move(transaction), std::move(finish));
}

void commit_and_report(const Context& context, const gateway::ExchangePtr& exchange, Transaction transaction,
                       std::vector<Change> changes) {
  const auto answer = [&context, exchange, patience = patience_of(*exchange)](const Applied& applied) {
    report(context, exchange, patience, applied.changes);
  };
  commit_changes(context, *exchange, std::move(transaction), std::move(changes),
                 gateway::or_problem(exchange, answer));
}

gateway::Handler once(const Context& context,
                      std::function<void(const Context&, const gateway::ExchangePtr&)> handler) {
  return [&context, handler = std::move(handler)](const gateway::ExchangePtr& exchange) {
    exchange->caller->need_write(reconcile::topic::desired);
    if (!exchange->request.header("If-Match").empty() || !exchange->request.header("If-None-Match").empty()) {
      throw Error{Code::invalid, "This path takes no condition. Write to the topic, or use /_/txn."};
    }
    const Transaction probe{.idempotency = exchange->idempotency(), .dry_run = true};
    if (probe.idempotency.key.empty()) return handler(context, exchange);
    const auto go_on = [&context, handler, exchange](Commit found) {
      gateway::run_handler(exchange, [&](const gateway::ExchangePtr&) {
        if (!found.repeated) return handler(context, exchange);
        report(context, exchange, patience_of(*exchange),
               applied_by(context, {}, std::move(found), false).changes);
      });
    };
    exchange->client->commit(probe, gateway::or_problem(exchange, go_on));
  };
}

}  // namespace af::operations
