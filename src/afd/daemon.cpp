#include "afd/daemon.hpp"

#include <spdlog/spdlog.h>

#include "afd/data_folder.hpp"
#include "afd/health.hpp"
#include "base/crypto.hpp"
#include "base/local_daemon.hpp"
#include "base/text.hpp"
#include "gateway/topic_routes.hpp"
#include "net/http_client.hpp"
#include "operations/pinning.hpp"
#include "reconcile/hooks.hpp"
#include "storage/sqlite.hpp"
#include "swarm/credentials.hpp"
#include "swarm/docker_host.hpp"

namespace af::afd {
namespace {

template <class T>
T or_throw(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return std::move(*result);
}

net::Address listen_address(const Settings& settings) {
  net::Address address = or_throw(net::parse_address(settings.listen, default_port));
  if (settings.tls_cert.empty() != settings.tls_key.empty()) {
    throw std::runtime_error("--tls-cert and --tls-key go together");
  }
  if (!settings.tls_cert.empty()) {
    address.tls = or_throw(net::load_tls({settings.tls_cert, settings.tls_key}));
  } else if (!net::is_loopback(address)) {
    throw std::runtime_error(
        net::to_text(address) +
        " is not loopback, so tokens would cross the network. Give --tls-cert and --tls-key");
  }
  return address;
}

net::Address engine_address(const Settings& settings) {
  swarm::DockerHost host = swarm::docker_host_from_environment();
  if (!settings.docker_host.empty()) host.url = settings.docker_host;
  return or_throw(swarm::address_of(host));
}

struct EmbeddedIl {
  EmbeddedIl(Loop& loop, const std::filesystem::path& file) try
      : storage(storage::open_sqlite(loop, file)), store(loop, *storage, reconcile::rules()) {
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("cannot use {}: {}", quote(file.string()), error.what()));
  }

  std::unique_ptr<il::Storage> storage;
  il::Store store;
};

struct SwarmSide {
  SwarmSide(net::EventLoop& loop, const net::Address& address, Client& client, reconcile::Catalog& catalog,
            std::function<void()> on_ready)
      : http(net::make_http_client(loop, address)),
        engine(*http, swarm::docker_credentials(loop, swarm::docker_config_folder())),
        reconciler(loop, client, catalog, engine, {}, std::move(on_ready)) {}

  std::unique_ptr<net::Http> http;
  swarm::Engine engine;
  reconcile::Reconciler reconciler;
};

}  // namespace

void run(const Settings& settings) {
  net::Address address = listen_address(settings);
  const auto docker = settings.no_reconcile ? std::nullopt : std::optional(engine_address(settings));
  const DataFolder folder(settings.data_dir);
  net::EventLoop loop;
  const Handle signals = loop.on_termination([&] { loop.stop(); });
  EmbeddedIl il(loop, folder.path() / "il.db");
  const std::string admin_token = folder.secret("admin.token");
  const std::unique_ptr<net::Listener> listener = or_throw(net::listen(loop, address));
  address.port = listener->port();
  const Handle announcement = announce_daemon(address.port, folder.path());

  const std::unique_ptr<Client> system = il.store.connect({"reconciler", true});
  reconcile::Catalog catalog(*system);
  operations::Context context{.loop = loop, .catalog = catalog, .secret_key = folder.secret("secret.key")};
  const std::unique_ptr<Client> admin = operations::pinning_images(il.store.connect({"admin"}), context);
  gateway::Router router(
      [&](std::string_view token) { return equal_secrets(token, admin_token) ? admin.get() : nullptr; });
  gateway::Server server(loop, router);
  add_health_routes(router, il.store, server, context);
  operations::add_routes(router, context);
  gateway::add_read_routes(router);
  gateway::add_write_routes(router, loop);
  gateway::add_event_routes(router);

  // Stored states may be long out of date, so clients wait until the reconciler has had its first look.
  const auto serve = [&] {
    listener->accept([&](net::StreamPtr stream) { server.serve(std::move(stream)); });
    spdlog::info("listening on {}://{}", address.tls ? "https" : "http", net::to_text(address));
  };
  std::optional<SwarmSide> swarm;
  if (docker) {
    swarm.emplace(loop, *docker, *system, catalog, serve);
    context.engine = &swarm->engine;
    context.reconciler = &swarm->reconciler;
  } else {
    serve();
  }
  loop.run();
  spdlog::info("stopping; services keep running");
}

}  // namespace af::afd
