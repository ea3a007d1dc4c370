#include <fmt/format.h>

#include "base/text.hpp"
#include "gateway/topic_routes.hpp"
#include "operations/commit.hpp"
#include "reconcile/ownership.hpp"
#include "reconcile/preview.hpp"
#include "reconcile/revise.hpp"
#include "reconcile/topics.hpp"
#include "reconcile/trial.hpp"
#include "spec/normalise.hpp"
#include "spec/schema.hpp"
#include "spec/service.hpp"

namespace af::operations {
namespace {

namespace topic = reconcile::topic;
using gateway::ExchangePtr;
using gateway::or_problem;

void control_several(const Context& context, const ExchangePtr& exchange) {
  const Json actions = exchange->small_body();
  if (!actions.is_object()) {
    throw Error{Code::invalid, R"(Expected an object such as {"web": {"Action": "restart"}}.)"};
  }
  Transaction transaction;
  std::vector<Change> changes;
  for (const auto& each : actions.items()) {
    transaction.put(topic::controls, each.key(), dump(each.value()));
    changes.push_back(
        {.name = each.key(),
         .action = lower(text_of(spec::peek(each.value(), {"Action"}))) == "prune" ? "removed" : "changed"});
  }
  commit_and_report(context, exchange, std::move(transaction), std::move(changes));
}

void control(const std::string& action, const Context& context, const ExchangePtr& exchange) {
  const std::string& name = exchange->arguments[0];
  Json request = {{"Action", action}};
  if (!exchange->parameter("replicas").empty()) request["Replicas"] = exchange->number("replicas", 0);
  if (!exchange->parameter("to").empty()) request["To"] = exchange->number("to", 0);
  commit_and_report(context, exchange, Transaction{}.put(topic::controls, name, dump(request)),
                    {{.name = name, .action = "changed"}});
}

void prune_orphans(const Context& context, const ExchangePtr& exchange) {
  exchange->caller->need_admin("prune");
  std::vector<std::string> names = exchange->parameters("name");
  if (names.empty() != exchange->flag("all")) throw Error{Code::invalid, "Give either names or all."};
  for (const auto& [name, dossier] : context.catalog.services()) {
    if (exchange->flag("all") && dossier.status && dossier.status->state == reconcile::State::orphaned) {
      names.push_back(name);
    }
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
  const Json what = gateway::need(spec::normalise(schema, exchange->small_body(), ignored));
  const std::string& stack = text_of(dig(what, "stack"));
  if (!stack.empty() && what.size() > 1) {
    throw Error{Code::invalid, "Give either names or a whole stack, not both."};
  }
  Transaction transaction;
  std::vector<Change> changes;
  // A delete that timed out can be repeated, to wait for the same removal.
  std::vector<Change> under_way;
  for (const spec::Kind kind : spec::all_kinds) {
    const std::string word = lower(name_of(kind));
    const std::vector<std::string> given =
        stack.empty() ? texts_of(dig(what, word + "s")) : context.catalog.members_of(stack, kind);
    for (const std::string& name : std::set(given.begin(), given.end())) {
      const std::optional<reconcile::Status>& status = context.catalog.dossier(name).status;
      if (context.catalog.stack_of(kind, name) != nullptr) {
        transaction.erase(topic::of(kind), name);
        changes.push_back({kind, name, "removed"});
      } else if (kind == spec::Kind::service && status && status->state == reconcile::State::removing) {
        under_way.push_back({kind, name, "removed", status->revision});
      } else {
        throw Error{Code::not_found, fmt::format("No {} {} is desired.", word, quote(name)), "", name};
      }
    }
  }
  for (const auto& [name, dossier] : context.catalog.services()) {
    const bool is_going =
        !dossier.desired && dossier.status && dossier.status->state == reconcile::State::removing;
    if (is_going && !stack.empty() && dossier.status->stack == stack) {
      under_way.push_back({spec::Kind::service, name, "removed", dossier.status->revision});
    }
  }
  for (const Change& each : under_way) exchange->caller->need_key(topic::current, each.name);
  changes.insert(changes.end(), under_way.begin(), under_way.end());
  if (changes.empty()) {
    throw stack.empty() ? Error{Code::invalid, "Say what to delete."}
                        : Error{Code::not_found, "There is no stack " + quote(stack) + "."};
  }
  commit_and_report(context, exchange, std::move(transaction), std::move(changes));
}

/// The spec that takes a running service over. Throws if that would restart it.
std::string adoption_of(const Context& context, const swarm::Service& service) {
  Json written = reconcile::spec_of(context.swarm(), service);
  written["Adopt"] = true;
  const reconcile::Desired next = reconcile::parse_desired({service.name, dump(written)}, {});
  if (next.fault.empty() && !reconcile::preview(context.view_of(service.name), next).restarts) {
    return dump(written);
  }
  throw Error{
      Code::conflict,
      fmt::format("{} cannot be taken over as it runs. {}", service.name,
                  next.fault.empty() ? "Apply a spec with Adopt, which will restart it." : next.fault),
      "", service.name};
}

void adopt(const Context& context, const ExchangePtr& exchange) {
  exchange->caller->need_admin("adopt");
  std::vector<std::string> names = exchange->parameters("name");
  const std::string& stack = exchange->parameter("stack");
  const bool takes_many = exchange->flag("all") || !stack.empty();
  if (names.empty() != takes_many) throw Error{Code::invalid, "Give either names, or all, or a stack."};
  for (const auto& [name, service] : context.swarm().services) {
    const bool is_free = !context.catalog.dossier(name).desired &&
                         standing_of(context.view_of(name), context.catalog.dossier(name).record) !=
                             reconcile::Standing::doomed;
    if (takes_many && is_free && reconcile::tested_by(service, context.catalog.il_id()).empty() &&
        (stack.empty() || dig(service.normal, "Labels", spec::label::stack) == stack)) {
      names.push_back(name);
    }
  }
  Transaction transaction;
  std::vector<Change> changes;
  std::vector<Change> ours;
  for (const std::string& name : names) {
    const reconcile::View view = context.view_of(name);
    const reconcile::Standing standing = standing_of(view, view.dossier().record);
    if (standing == reconcile::Standing::absent || standing == reconcile::Standing::doomed) {
      throw Error{Code::not_found, "The swarm has no service " + quote(name) + ".", "", name};
    }
    const bool is_desired = view.dossier().desired.has_value();
    const bool is_held = view.dossier().status && view.dossier().status->reason == "Restored";
    if (is_desired && standing == reconcile::Standing::ours && !is_held) {
      ours.push_back({spec::Kind::service, name, "unchanged", view.dossier().desired->blueprint.revision});
      continue;
    }
    changes.push_back({.name = name, .action = is_desired ? "changed" : "created"});
    transaction.require(topic::desired, name,
                        is_desired ? view.dossier().desired->blueprint.revision : Condition::absent);
    transaction.put(topic::desired, name, adoption_of(context, *view.live()));
  }
  changes.insert(changes.end(), ours.begin(), ours.end());
  commit_and_report(context, exchange, std::move(transaction), std::move(changes));
}

void show_history(const ExchangePtr& exchange) {
  const std::string& name = exchange->arguments[0];
  exchange->caller->need_key(topic::history, name);
  exchange->client->list(
      topic::history, {reconcile::history_prefix(name)},
      or_problem(exchange, [exchange, name](Listing history) {
        if (history.entries.empty()) {
          return exchange->reply(
              gateway::problem({Code::not_found, "There is no history of " + quote(name) + ".", "", name}));
        }
        gateway::stream_entries(*exchange, {}, std::move(history.entries),
                                [](const Entry& entry, std::string& out) { out += entry.value; });
      }));
}

void list_nodes(const Context& context, const ExchangePtr& exchange) {
  exchange->caller->need_read(topic::current);
  std::multimap<std::string, Json> by_name;
  for (const auto& [id, node] : context.swarm().nodes) {
    by_name.emplace(node.hostname, Json{{"Id", id},
                                        {"Hostname", node.hostname},
                                        {"Role", node.role},
                                        {"RunsAfd", id == context.swarm().own_node},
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
  const std::map<std::string, std::vector<std::string>> actions = {{"scale", {"replicas", "wait", "timeout"}},
                                                                   {"rollback", {"to", "wait", "timeout"}},
                                                                   {"restart", {"wait", "timeout"}},
                                                                   {"retry", {"wait", "timeout"}},
                                                                   {"resume", {"wait", "timeout"}},
                                                                   {"pause", {}}};
  for (const auto& [action, parameters] : actions) {
    router.add(
        {"POST", "/_/services/*/" + action, parameters, once(context, std::bind_front(control, action))});
  }
  router.add({"POST", "/_/actions", {"wait", "timeout"}, once(context, control_several)});
  router.add({"GET", "/_/services/*/history", {}, show_history});
  router.add({"POST", "/_/delete", {"wait", "timeout"}, once(context, delete_documents)});
  router.add({"POST", "/_/adopt", {"name", "all", "stack", "wait", "timeout"}, once(context, adopt)});
  router.add({"POST", "/_/prune", {"name", "all", "wait", "timeout"}, once(context, prune_orphans)});
  router.add({"GET", "/_/nodes", {}, std::bind_front(list_nodes, std::cref(context))});
}

}  // namespace af::operations
