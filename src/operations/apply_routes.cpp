#include <algorithm>

#include "base/crypto.hpp"
#include "operations/plan_text.hpp"
#include "operations/secrets.hpp"
#include "reconcile/topics.hpp"
#include "spec/service.hpp"

namespace af::operations {
namespace {

using gateway::ExchangePtr;
using gateway::need;

struct Applied {
  std::vector<Change> changes;
  Commit commit;
};

/// Services that were not in the request, but roll because a config or secret in it has changed.
void add_rolled_services(const Context& context, bool dry_run, Applied& applied) {
  std::set<std::string> named;
  bool may_roll = false;
  for (const Change& change : applied.changes) {
    if (change.kind == spec::Kind::service) named.insert(change.name);
    may_roll |= change.kind != spec::Kind::service && change.action != "unchanged";
  }
  if (!may_roll) return;
  for (const Event& event : applied.commit.events) {
    if (event.topic == reconcile::topic::desired && named.insert(event.entry->key).second)
      applied.changes.push_back({.name = event.entry->key, .action = "changed"});
  }
  const Revision revision = applied.commit.cursor.revision;
  for (const auto& [name, dossier] : context.catalog.services()) {
    if (!dry_run && dossier.desired && dossier.desired->blueprint.revision == revision &&
        !named.contains(name)) {
      applied.changes.push_back({.name = name, .action = "changed", .revision = revision});
    }
  }
}

void commit_deployment(const Context& context, Client& client, const DeploymentPtr& deployment, bool dry_run,
                       Done<Applied> done) {
  auto prepared = prepare(*deployment, context.catalog);
  if (!prepared) return done(prepared.error());
  prepared->transaction.dry_run = dry_run;
  client.commit(std::move(prepared->transaction),
                [&context, deployment, dry_run, changes = std::move(prepared->changes),
                 done = std::move(done)](Result<Commit> commit) mutable {
                  if (!commit) return done(located(commit.error(), *deployment));
                  for (std::size_t i = 0; i < changes.size(); ++i) {
                    changes[i].revision = commit->outcomes[i].revision;
                    if (!commit->outcomes[i].changed && changes[i].action != "removed")
                      changes[i].action = "unchanged";
                  }
                  Applied applied{std::move(changes), std::move(*commit)};
                  add_rolled_services(context, dry_run, applied);
                  done(std::move(applied));
                });
}

/// Secrets are made only once a dry run has passed, and are taken back if the transaction still fails.
void commit_with_secrets(const Context& context, const ExchangePtr& exchange, const DeploymentPtr& deployment,
                         bool dry_run, const Done<Applied>& done) {
  const auto created = std::make_shared<std::vector<std::string>>();
  const Done<Applied> finish = [&context, created, done](Result<Applied> applied) {
    for (const std::string& id : *created) {
      if (!applied && applied.error().code != Code::in_doubt)
        context.engine->remove(spec::Kind::secret, id, [](const auto&) {});
    }
    done(std::move(applied));
  };
  match_secrets(
      context, deployment,
      gateway::or_problem(exchange, [=, &context](const std::vector<swarm::Object>& existing) {
        commit_deployment(context, *exchange->client, deployment, true, [=, &context](Result<Applied> tried) {
          if (dry_run || !tried) return done(std::move(tried));
          create_secrets(context, deployment, existing, created, [=, &context](const Result<>& made) {
            made ? commit_deployment(context, *exchange->client, deployment, false, finish)
                 : finish(made.error());
          });
        });
      }));
}

void deploy(const Context& context, const ExchangePtr& exchange, std::string_view body, bool dry_run) {
  const Patience patience = patience_of(*exchange);
  if (patience.until == reconcile::Until::gone)
    throw Error{Code::invalid, "What is applied can be waited for until running or stable."};
  const auto deployment = std::make_shared<Deployment>(
      need(read_deployment(body, exchange->parameter("stack"), exchange->flag("prune"))));
  const Done<Applied> answer =
      gateway::or_problem(exchange, [&context, exchange, patience, dry_run](const Applied& applied) {
        if (!dry_run) return report(context.loop, exchange, patience, applied.changes);
        exchange->reply(gateway::json_response(plan_of(context, applied.changes, applied.commit.events)));
      });
  if (!has_secrets(*deployment))
    return commit_deployment(context, *exchange->client, deployment, dry_run, answer);
  context.swarm();
  commit_with_secrets(context, exchange, deployment, dry_run, answer);
}

}  // namespace

void add_apply_routes(gateway::Router& router, const Context& context) {
  router.add(
      {"POST", "/_/apply", {"stack", "prune", "wait", "timeout"}, [&context](const ExchangePtr& exchange) {
         deploy(context, exchange, exchange->request.body, false);
       }});
  router.add({"POST", "/_/plan", {"stack", "prune"}, [&context](const ExchangePtr& exchange) {
                deploy(context, exchange, exchange->request.body, true);
              }});
  router.add(
      {"PUT POST", "/_/secrets/*", {"stack", "wait", "timeout"}, [&context](const ExchangePtr& exchange) {
         const std::string& name = exchange->arguments[0];
         if (exchange->request.body.empty())
           throw Error{Code::invalid, "The body is the secret's value, and Swarm takes no empty one."};
         Json secret = {{"Kind", "Secret"}, {"Name", name}, {"Data", base64_encode(exchange->request.body)}};
         // A new value alone does not take the secret out of its stack.
         const auto& declared = context.catalog.declared(spec::Kind::secret);
         if (declared.contains(name) && !declared.at(name).stack.empty() &&
             exchange->parameter("stack").empty())
           secret["Stack"] = declared.at(name).stack;
         deploy(context, exchange, dump(secret), false);
       }});
}

}  // namespace af::operations
