#include <fmt/format.h>

#include "base/crypto.hpp"
#include "operations/commit.hpp"
#include "operations/plan_text.hpp"
#include "operations/secrets.hpp"
#include "reconcile/topics.hpp"
#include "spec/privilege.hpp"
#include "spec/schema.hpp"

namespace af::operations {
namespace {

using gateway::ExchangePtr;
using gateway::need;

void commit_deployment(const Context& context, const gateway::Exchange& exchange,
                       const DeploymentPtr& deployment, bool dry_run, const Done<Applied>& done) {
  auto prepared = prepare(*deployment, context.catalog);
  if (!prepared) return done(prepared.error());
  prepared->transaction.dry_run = dry_run;
  const auto finish = [deployment, done](Result<Applied> applied) {
    applied ? done(std::move(applied)) : done(located(applied.error(), *deployment));
  };
  commit_changes(context, exchange, std::move(prepared->transaction), std::move(prepared->changes), finish);
}

/// Secrets are made only once a dry run has passed, and are taken back if the transaction still fails.
void commit_with_secrets(const Context& context, const ExchangePtr& exchange, const DeploymentPtr& deployment,
                         bool dry_run, const Done<Applied>& done) {
  const auto created = std::make_shared<std::vector<std::string>>();
  const Done<Applied> finish = [&context, created, done](Result<Applied> applied) {
    for (const std::string& id : *created) {
      if (applied ? applied->commit.repeated : applied.error().code != Code::in_doubt) {
        context.engine->remove(spec::Kind::secret, id, [](const auto&) {});
      }
    }
    done(std::move(applied));
  };
  match_secrets(
      context, deployment,
      gateway::or_problem(exchange, [=, &context](const std::vector<swarm::Object>& existing) {
        commit_deployment(context, *exchange, deployment, true, [=, &context](Result<Applied> tried) {
          if (dry_run || !tried) return done(std::move(tried));
          create_secrets(context, deployment, existing, created, [=, &context](const Result<>& made) {
            made ? commit_deployment(context, *exchange, deployment, false, finish) : finish(made.error());
          });
        });
      }));
}

void deploy(const Context& context, const ExchangePtr& exchange, std::string_view body, bool dry_run) {
  const Patience patience = patience_of(*exchange);
  if (patience.until == reconcile::Until::gone) {
    throw Error{Code::invalid, "What is applied can be waited for until running or stable."};
  }
  const auto deployment = std::make_shared<Deployment>(
      need(read_deployment(body, exchange->parameter("stack"), exchange->flag("prune"))));
  const Done<Applied> answer =
      gateway::or_problem(exchange, [&context, exchange, patience, dry_run](const Applied& applied) {
        if (!dry_run) return report(context, exchange, patience, applied.changes);
        exchange->reply(gateway::json_response(plan_of(context, applied.changes, applied.commit.events)));
      });
  if (!has_secrets(*deployment)) return commit_deployment(context, *exchange, deployment, dry_run, answer);
  exchange->caller->need_write(reconcile::topic::secrets);
  for (const Deployment::Item& item : deployment->items) {
    // No hook sees more of a secret than its ID.
    if (item.kind != spec::Kind::secret) continue;
    const auto allowed = spec::check_unprivileged({item.kind, item.name, item.stack, item.secret});
    if (!allowed) exchange->caller->need_admin("write a secret that has " + allowed.error().message);
  }
  context.swarm();
  commit_with_secrets(context, exchange, deployment, dry_run, answer);
}

void apply_body(const Context& context, const ExchangePtr& exchange) {
  deploy(context, exchange, exchange->request.body, false);
}

void put_secret(const Context& context, const ExchangePtr& exchange) {
  const std::string& name = exchange->arguments[0];
  if (exchange->request.body.empty()) {
    throw Error{Code::invalid, "The body is the secret's value, and Swarm takes no empty one."};
  }
  if (exchange->request.body.size() > limit::value_bytes) {
    throw Error{Code::too_large, fmt::format("A secret may have up to {} bytes, which is Swarm's limit.",
                                             spec::largest_secret)};
  }
  Json secret = {{"Kind", "Secret"}, {"Name", name}, {"Data", base64_encode(exchange->request.body)}};
  // A new value alone does not take the secret out of its stack.
  const std::string* stack = context.catalog.stack_of(spec::Kind::secret, name);
  if (stack != nullptr && !stack->empty() && exchange->parameter("stack").empty()) secret["Stack"] = *stack;
  deploy(context, exchange, dump(secret), false);
}

}  // namespace

void add_apply_routes(gateway::Router& router, const Context& context) {
  const auto plan = [&context](const ExchangePtr& exchange) {
    // A plan shows the stored spec beside the new one.
    exchange->caller->need_read(reconcile::topic::desired);
    exchange->caller->need_write(reconcile::topic::desired);
    deploy(context, exchange, exchange->request.body, true);
  };
  router.add({"POST", "/_/plan", {"stack", "prune"}, plan});
  router.add({"POST", "/_/apply", {"stack", "prune", "wait", "timeout"}, once(context, apply_body)});
  router.add({"PUT POST", "/_/secrets/*", {"stack", "wait", "timeout"}, once(context, put_secret)});
}

}  // namespace af::operations
