#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "operations/operations.hpp"
#include "reconcile/topics.hpp"

namespace af::operations {
namespace {

/// Swarm has no call that kills a task, and an engine reaches only its own node's containers.
const swarm::Task& victim_of(const Context& context, const std::string& name) {
  const swarm::Snapshot& swarm = context.swarm();
  const std::vector<swarm::Task>& tasks = swarm.tasks_of(context.catalog.dossier(name).record.service_id);
  const auto runs = [](const swarm::Task& task) {
    return task.state == swarm::TaskState::running && task.is_wanted();
  };
  const auto near = std::ranges::find_if(
      tasks, [&](const swarm::Task& task) { return runs(task) && task.node_id == swarm.own_node; });
  if (near != tasks.end()) return *near;
  const auto far = std::ranges::find_if(tasks, runs);
  if (far == tasks.end()) throw Error{Code::conflict, "No instance of " + name + " is running.", "", name};
  throw Error{
      Code::conflict,
      fmt::format("{} runs on {}, but Docker lets afd kill only on its own node. Place an instance there.",
                  name, printable(swarm.hostname_of(*far))),
      "", name};
}

void kill_instance(const Context& context, const gateway::ExchangePtr& exchange) {
  const auto kill = [&context](const gateway::ExchangePtr& allowed) {
    const std::string id = victim_of(context, allowed->arguments[0]).id;
    context.engine->kill_task(id, [allowed, id](const auto& killed) {
      if (killed) {
        return allowed->reply(gateway::json_response({{"Name", allowed->arguments[0]}, {"Instance", id}}));
      }
      const bool is_open = killed.error().kind == swarm::Fault::Kind::unreachable;
      allowed->reply(gateway::problem(
          {is_open ? Code::in_doubt : Code::conflict, "The engine says: " + killed.error().message + "."}));
    });
  };
  // Whoever may restart it may do this.
  Transaction probe{.dry_run = true};
  probe.put(reconcile::topic::controls, exchange->arguments[0], R"({"Action":"restart"})");
  exchange->client->commit(std::move(probe), gateway::or_problem(exchange, [exchange, kill](const Commit&) {
                             gateway::run_handler(exchange, kill);
                           }));
}

}  // namespace

void add_kill_route(gateway::Router& router, const Context& context) {
  router.add({"POST", "/_/services/*/kill", {}, std::bind_front(kill_instance, std::cref(context))});
}

}  // namespace af::operations
