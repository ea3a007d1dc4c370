#include "afctl/local_il.hpp"

#include "client/core.hpp"
#include "gateway/gate.hpp"
#include "gateway/server.hpp"
#include "gateway/session.hpp"
#include "gateway/topic_routes.hpp"
#include "il/no_storage.hpp"

namespace af::afctl {
namespace {

struct Served {
  Served(net::EventLoop& loop, const std::string& token)
      : storage(loop),
        store(loop, storage, {}),
        server(loop, router),
        sessions(loop, nullptr),
        gate(loop, store,
             {token, random_hex(32), nullptr,
              [this] {
                server.close_dismissed();
                sessions.close_dismissed();
              }}),
        listener(net::listen(loop, {.host = "127.0.0.1"}).value()) {
    gateway::add_session_route(router, loop, sessions);
    gateway::add_read_routes(router);
    gateway::add_write_routes(router, loop);
    gateway::add_event_routes(router);
    listener->accept([this](net::StreamPtr stream) { server.serve(std::move(stream)); });
  }

  il::NoStorage storage;
  il::Store store;
  gateway::Router router{[this](std::string_view token) { return gate.admit(token); }};
  gateway::Server server;
  gateway::Sessions sessions;
  gateway::Gate gate;
  std::unique_ptr<net::Listener> listener;
};

}  // namespace

struct LocalIl::Host {
  std::string token = random_hex(32);
  std::uint16_t port = 0;
  client::Runner runner;
  /// Only for the runner's thread.
  std::optional<Served> served;
};

LocalIl::LocalIl() : host_(std::make_unique<Host>()) {
  host_->runner.run(
      [this] { host_->port = host_->served.emplace(host_->runner.loop(), host_->token).listener->port(); });
}

LocalIl::~LocalIl() {
  host_->runner.run([this] { host_->served.reset(); });
}

Options LocalIl::options() const {
  return {{"http://127.0.0.1:" + std::to_string(host_->port)}, host_->token};
}

}  // namespace af::afctl
