#include "afd/daemon.hpp"

#include <spdlog/spdlog.h>

#include "afd/doorway.hpp"
#include "afd/health.hpp"
#include "base/data_folder.hpp"
#include "base/local_daemon.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "gateway/audit.hpp"
#include "gateway/gate.hpp"
#include "gateway/topic_routes.hpp"
#include "net/http_client.hpp"
#include "operations/pinning.hpp"
#include "reconcile/hooks.hpp"
#include "reconcile/topics.hpp"
#include "storage/sqlite.hpp"
#include "swarm/credentials.hpp"
#include "swarm/docker_host.hpp"

namespace af::afd {
namespace {

std::size_t size_setting(const char* flag, const std::string& text, std::int64_t most) {
  const auto size = parse_size(text);
  if (size && *size >= 1024 && *size <= most) return static_cast<std::size_t>(*size);
  throw std::runtime_error(
      fmt::format("{} is a size such as 4M, from 1024 to {} bytes, not {}", flag, most, quote(text)));
}

il::StoreOptions store_options(const Settings& settings) {
  return {.bounds = {size_setting("--max-value-size", settings.max_value_size, limit::request_bytes / 2),
                     size_setting("--max-data-size", settings.max_data_size, std::int64_t{1} << 50)}};
}

net::Address engine_address(const Settings& settings) {
  swarm::DockerHost host = swarm::docker_host_from_environment();
  if (!settings.docker_host.empty()) host.url = settings.docker_host;
  return swarm::address_of(host).value();
}

struct EmbeddedIl {
  EmbeddedIl(Loop& loop, const std::filesystem::path& file, const il::StoreOptions& options) try
      : storage(storage::open_sqlite(loop, file)), store(loop, *storage, reconcile::rules(), options) {
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("cannot use {}: {}", quote(file.string()), error.what()));
  }

  std::unique_ptr<il::Storage> storage;
  il::Store store;
};

struct SwarmSide {
  SwarmSide(net::EventLoop& loop, const net::Address& address, Client& client, reconcile::Catalog& catalog,
            reconcile::ReconcilerOptions options, std::function<void()> on_ready)
      : http(net::make_http_client(loop, address)),
        engine(*http, swarm::docker_credentials(loop, swarm::docker_config_folder())),
        reconciler(loop, client, catalog, engine, std::move(options), std::move(on_ready)) {}

  std::unique_ptr<net::Http> http;
  swarm::Engine engine;
  reconcile::Reconciler reconciler;
};

void add_own_routes(gateway::Router& router, const Doorway& doorway) {
  router.add({"GET", "/_/ca", {}, [&doorway](const gateway::ExchangePtr& exchange) {
                exchange->reply({200, doorway.authority(), "application/x-pem-file"});
              }});
  router.add({"GET", "/_/routes", {}, [&router](const gateway::ExchangePtr& exchange) {
                exchange->reply(gateway::json_response(router.list()));
              }});
}

}  // namespace

void run(const Settings& settings) {
  const il::StoreOptions options = store_options(settings);
  const auto docker = settings.no_reconcile ? std::nullopt : std::optional(engine_address(settings));
  const DataFolder folder(settings.data_dir, "afd");
  net::EventLoop loop;
  const Handle signals = loop.on_termination([&] { loop.stop(); });
  EmbeddedIl il(loop, folder.path() / "il.db", options);
  const std::string admin_token = folder.secret("admin.token");
  Doorway doorway(loop, settings, folder);
  const Handle announcement = announce_daemon(doorway.port(), folder.path());

  const std::unique_ptr<Client> system = il.store.connect({"reconciler", il::Role::system});
  reconcile::Catalog catalog(*system);
  operations::Context context{.loop = loop, .catalog = catalog, .secret_key = folder.secret("secret.key")};
  gateway::Audit audit(loop, il.store);
  const gateway::OnRefusal on_refusal = [&](const gateway::Refusal& refusal) { audit.add(refusal); };
  std::optional<gateway::Gate> gate;
  gateway::Router router([&](std::string_view token) { return gate->admit(token); });
  gateway::Server server(loop, router, {}, on_refusal);
  gateway::Sessions sessions(loop, on_refusal);
  // Only those who may deploy make afd ask a registry.
  const auto with_pins = [&](std::unique_ptr<Client> client, const il::Principal& principal) {
    const bool deploys = may_write(il.store.state(), principal, lower(reconcile::topic::desired));
    return deploys ? operations::pinning_images(std::move(client), context) : std::move(client);
  };
  const auto close_dismissed = [&] {
    server.close_dismissed();
    sessions.close_dismissed();
  };
  gate.emplace(loop, il.store,
               gateway::Gate::Setup{admin_token, context.secret_key, with_pins, close_dismissed});

  add_health_routes(router, il.store, server, sessions, context);
  add_own_routes(router, doorway);
  operations::add_routes(router, context);
  gateway::add_session_route(router, loop, sessions);
  gateway::add_read_routes(router);
  gateway::add_write_routes(router, loop);
  gateway::add_event_routes(router);

  Handle next_round;
  const std::function<void(const std::string&)> tend_doorway = [&](const std::string& node_address) {
    doorway.tend(node_address);
    reconcile::Contact contact = doorway.contact();
    contact.key = context.secret_key;
    catalog.set_contact(std::move(contact));
    next_round = loop.after(std::chrono::seconds(5), [&] { tend_doorway({}); });
  };
  tend_doorway({});
  // Stored states may be long out of date, so clients wait until the reconciler has had its first look.
  const auto serve = [&] {
    doorway.open([&](net::StreamPtr stream) { server.serve(std::move(stream)); });
    spdlog::info("listening on {}", doorway.url());
  };
  std::optional<SwarmSide> swarm;
  if (docker) {
    swarm.emplace(loop, *docker, *system, catalog,
                  reconcile::ReconcilerOptions{.on_node_address = tend_doorway}, serve);
    context.engine = &swarm->engine;
    context.reconciler = &swarm->reconciler;
  } else {
    serve();
  }
  loop.run();
  spdlog::info("stopping; services keep running");
}

}  // namespace af::afd
