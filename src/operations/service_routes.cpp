#include <fmt/format.h>

#include "base/text.hpp"
#include "gateway/topic_routes.hpp"
#include "operations/operations.hpp"
#include "operations/report.hpp"
#include "reconcile/ownership.hpp"
#include "reconcile/preview.hpp"
#include "reconcile/revise.hpp"
#include "reconcile/topics.hpp"
#include "spec/normalise.hpp"
#include "spec/schema.hpp"
#include "spec/service.hpp"

namespace af::operations {
namespace {

namespace topic = reconcile::topic;
using gateway::ExchangePtr;
using gateway::or_problem;

/// Commits, and reports the changes with the revisions that their services then have.
void commit_and_report(const Context& context, const ExchangePtr& exchange, Transaction transaction,
                       std::vector<Change> changes) {
  transaction.idempotency_key = exchange->request.header("Idempotency-Key");
  const Patience patience = patience_of(*exchange);
  for (Change& change : changes) {
    const auto& desired = context.catalog.dossier(change.name).desired;
    if (change.action == "changed" && desired) change.revision = desired->blueprint.revision;
  }
  exchange->client->commit(
      std::move(transaction),
      or_problem(exchange,
                 [&context, exchange, patience, changes = std::move(changes)](const Commit& commit) mutable {
                   for (Change& change : changes) {
                     const auto& desired = context.catalog.dossier(change.name).desired;
                     const bool is_desired = change.kind == spec::Kind::service && desired;
                     const Revision before = std::exchange(
                         change.revision, is_desired ? desired->blueprint.revision : commit.cursor.revision);
                     if (change.revision == before) change.action = "unchanged";
                   }
                   report(context.loop, exchange, patience, changes);
                 }));
}

void control(const Context& context, const std::string& action, const ExchangePtr& exchange) {
  const std::string& name = exchange->arguments[0];
  Json request = {{"Action", action}};
  if (!exchange->parameter("replicas").empty()) request["Replicas"] = exchange->number("replicas", 0);
  if (!exchange->parameter("to").empty()) request["To"] = exchange->number("to", 0);
  commit_and_report(context, exchange, Transaction{}.put(topic::controls, name, dump(request)),
                    {{.name = name, .action = "changed"}});
}

void prune_orphans(const Context& context, const ExchangePtr& exchange) {
  std::vector<std::string> names = exchange->parameters("name");
  if (names.empty() != exchange->flag("all")) throw Error{Code::invalid, "Give either names or all."};
  for (const auto& [name, dossier] : context.catalog.services()) {
    if (exchange->flag("all") && dossier.status && dossier.status->state == reconcile::State::orphaned)
      names.push_back(name);
  }
  Transaction transaction;
  std::vector<Change> changes;
  for (const std::string& name : names) {
    transaction.put(topic::controls, name, R"({"Action":"prune"})");
    changes.push_back({.name = name, .action = "removed"});
  }
  commit_and_report(context, exchange, std::move(transaction), std::move(changes));
}

void delete_documents(const Context& context, const ExchangePtr& exchange) {
  using namespace spec::fields;
  static const spec::Field schema =
      object("", {text("stack"), texts("services"), texts("networks"), texts("configs"), texts("secrets")});
  std::vector<std::string> ignored;
  const Json what =
      gateway::need(spec::normalise(schema, gateway::need(parse_json(exchange->request.body)), ignored));
  const std::string& stack = text_of(dig(what, "stack"));
  Transaction transaction;
  std::vector<Change> changes;
  for (const spec::Kind kind : spec::all_kinds) {
    const std::string word = lower(name_of(kind));
    const std::vector<std::string> given = texts_of(dig(what, word + "s"));
    std::set<std::string> names(given.begin(), given.end());
    for (const std::string& name : context.catalog.members_of(stack, kind)) names.insert(name);
    for (const std::string& name : names) {
      if (context.catalog.stack_of(kind, name) == nullptr)
        throw Error{Code::not_found, fmt::format("There is no {} {}.", word, quote(name)), "", name};
      transaction.erase(topic::of(kind), name);
      changes.push_back({kind, name, "removed"});
    }
  }
  if (changes.empty())
    throw stack.empty() ? Error{Code::invalid, "Say what to delete."}
                        : Error{Code::not_found, "There is no stack " + quote(stack) + "."};
  commit_and_report(context, exchange, std::move(transaction), std::move(changes));
}

/// The spec that takes a running service over. Throws if that would restart it.
std::string adoption_of(const Context& context, const swarm::Service& service) {
  Json written = reconcile::spec_of(context.swarm(), service);
  written["Adopt"] = true;
  const reconcile::Desired next = reconcile::parse_desired({service.name, dump(written)}, {});
  if (next.fault.empty() && !reconcile::preview(context.view_of(service.name), next).restarts)
    return dump(written);
  throw Error{
      Code::conflict,
      fmt::format("{} cannot be taken over as it runs. {}", service.name,
                  next.fault.empty() ? "Apply a spec with Adopt, which will restart it." : next.fault),
      "", service.name};
}

void adopt(const Context& context, const ExchangePtr& exchange) {
  std::vector<std::string> names = exchange->parameters("name");
  const std::string& stack = exchange->parameter("stack");
  const bool takes_many = exchange->flag("all") || !stack.empty();
  if (names.empty() != takes_many) throw Error{Code::invalid, "Give either names, or all, or a stack."};
  for (const auto& [name, service] : context.swarm().services) {
    const bool is_free = !context.catalog.dossier(name).desired &&
                         standing_of(context.view_of(name), context.catalog.dossier(name).record) !=
                             reconcile::Standing::doomed;
    if (takes_many && is_free &&
        (stack.empty() || dig(service.normal, "Labels", spec::label::stack) == stack))
      names.push_back(name);
  }
  Transaction transaction;
  std::vector<Change> changes;
  for (const std::string& name : names) {
    const reconcile::View view = context.view_of(name);
    const reconcile::Standing standing = standing_of(view, view.dossier().record);
    if (standing == reconcile::Standing::absent || standing == reconcile::Standing::doomed) {
      throw Error{Code::not_found, "The swarm has no service " + quote(name) + ".", "", name};
    }
    const bool is_desired = view.dossier().desired.has_value();
    changes.push_back({.name = name, .action = is_desired ? "changed" : "created"});
    if (is_desired && standing == reconcile::Standing::ours) continue;
    transaction.require(topic::desired, name,
                        is_desired ? view.dossier().desired->blueprint.revision : Condition::absent);
    transaction.put(topic::desired, name, adoption_of(context, *view.live()));
  }
  commit_and_report(context, exchange, std::move(transaction), std::move(changes));
}

void show_history(const ExchangePtr& exchange) {
  const std::string& name = exchange->arguments[0];
  exchange->client->list(
      topic::history, {reconcile::history_prefix(name)},
      or_problem(exchange, [exchange, name](Listing history) {
        if (history.entries.empty())
          return exchange->reply(
              gateway::problem({Code::not_found, "There is no history of " + quote(name) + ".", "", name}));
        gateway::stream_entries(*exchange, {}, std::move(history.entries),
                                [](const Entry& entry, std::string& out) { out += entry.value; });
      }));
}

void list_nodes(const Context& context, const ExchangePtr& exchange) {
  std::multimap<std::string, Json> by_name;
  for (const auto& [id, node] : context.swarm().nodes) {
    by_name.emplace(node.hostname, Json{{"Id", id},
                                        {"Hostname", node.hostname},
                                        {"Role", node.role},
                                        {"State", node.state},
                                        {"Availability", node.availability},
                                        {"Address", node.address},
                                        {"OS", node.os},
                                        {"Architecture", node.architecture},
                                        {"Labels", node.labels},
                                        {"EngineLabels", node.engine_labels}});
  }
  Json nodes = Json::array();
  for (auto& [hostname, node] : by_name) nodes.push_back(std::move(node));
  exchange->reply(gateway::json_response(nodes));
}

}  // namespace

void add_service_routes(gateway::Router& router, const Context& context) {
  const auto with_context = [&context](auto handler) { return std::bind_front(handler, std::cref(context)); };
  const std::map<std::string, std::vector<std::string>> actions = {{"scale", {"replicas", "wait", "timeout"}},
                                                                   {"rollback", {"to", "wait", "timeout"}},
                                                                   {"restart", {"wait", "timeout"}},
                                                                   {"retry", {"wait", "timeout"}},
                                                                   {"resume", {"wait", "timeout"}},
                                                                   {"pause", {}}};
  for (const auto& [action, parameters] : actions) {
    router.add({"POST", "/_/services/*/" + action, parameters,
                std::bind_front(control, std::cref(context), action)});
  }
  router.add({"GET", "/_/services/*/history", {}, show_history});
  router.add({"POST", "/_/delete", {"wait", "timeout"}, with_context(delete_documents)});
  router.add({"POST", "/_/adopt", {"name", "all", "stack", "wait", "timeout"}, with_context(adopt)});
  router.add({"POST", "/_/prune", {"name", "all", "wait", "timeout"}, with_context(prune_orphans)});
  router.add({"GET", "/_/nodes", {}, with_context(list_nodes)});
}

}  // namespace af::operations
