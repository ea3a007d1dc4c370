#include <spdlog/spdlog.h>

#include "base/text.hpp"
#include "fakes/memory_storage.hpp"
#include "fuzz/target.hpp"
#include "gateway/server.hpp"
#include "gateway/session.hpp"
#include "gateway/topic_routes.hpp"
#include "operations/operations.hpp"
#include "reconcile/hooks.hpp"

namespace af::fuzz {
namespace {

/// A client that sends its bytes in pieces, and then stays silent.
struct Sender final : net::Stream {
  Sender(Loop& its_loop, std::string_view bytes) : loop(its_loop), unsent(bytes) {}

  void read(std::span<char> buffer, Done<std::size_t> done) override {
    const std::size_t size = unsent.copy(buffer.data(), std::min<std::size_t>(buffer.size(), 97));
    unsent.remove_prefix(size);
    if (size > 0) loop.post([done = std::move(done), size] { done(size); });
  }
  void write(std::string_view bytes, Done<> done) override {
    received += bytes;
    loop.post([done = std::move(done)] { done({}); });
  }
  void finish_writing() override {}
  void close() override {}
  bool is_quiet() override { return true; }

  Loop& loop;
  std::string_view unsent;
  std::string received;
};

/// An afd without sockets, disk or swarm, with a topic of each sort.
struct Daemon {
  explicit Daemon(bool as_admin) {
    spdlog::set_level(spdlog::level::off);
    const std::string proto = R"(syntax = "proto3"; import "google/protobuf/duration.proto";
      message T { enum E { A = 0; } string id = 1; sint64 n = 2; repeated T more = 3; map<string, float> m = 4;
                  repeated E e = 5; google.protobuf.Duration d = 6; oneof o { bytes b = 7; fixed32 f = 8; } })";
    Transaction setup;
    setup.put("internalTypes", "t", dump({{"proto", proto}}))
        .put("internalTopics", "T", R"({"dataType":"T","keyField":"id"})");
    setup.put("internalTopics", "J", "{}")
        .put("internalTopics", "R", R"({"requests":true})")
        .put("J", "a", "1");
    system->commit(setup, [](const Result<Commit>& commit) { commit.value(); });
    loop.run_for(std::chrono::milliseconds(5));
    const il::Principal principal =
        as_admin ? il::Principal{"admin", il::Role::admin}
                 : il::Principal{"ci", il::Role::none, {"J", "T*", "AF*"}, {"T*", "R", "AF*"}, {"shop"}};
    caller = std::make_shared<gateway::Caller>(
        gateway::Caller{store, store.prepared(principal), store.connect(principal)});
  }

  void run(const Sender& sender, std::string_view input) {
    loop.run_for(std::chrono::seconds(3));
    const bool is_echoed = contains(input, "failed");
    // afd catches what a route or a hook throws, and answers so.
    if (contains(sender.received, "\"afd failed on this") && !is_echoed) {
      throw std::logic_error("an exception: " + sender.received);
    }
  }

  test::ManualLoop loop;
  test::MemoryStorage storage{loop};
  il::Store store{loop, storage, reconcile::rules()};
  std::unique_ptr<Client> system = store.connect({"afd", il::Role::system});
  gateway::CallerPtr caller;
};

}  // namespace

std::string frames(std::string_view input) {
  Daemon daemon(input.size() % 2 == 0);
  const auto sender = std::make_shared<Sender>(daemon.loop, input);
  {
    gateway::Sessions sessions(daemon.loop, {});
    sessions.serve(sender, daemon.caller, "session", "");
    daemon.run(*sender, input);
  }
  daemon.loop.run_for(std::chrono::seconds(1));
  return sender->received;
}

std::string routes(std::string_view input) {
  Daemon daemon(input.size() % 2 == 0);
  const reconcile::Catalog catalog(*daemon.system);
  const operations::Context context{daemon.loop, catalog};
  gateway::Router router([&](std::string_view) { return daemon.caller; });
  operations::add_routes(router, context);
  gateway::add_read_routes(router);
  gateway::add_write_routes(router, daemon.loop);
  gateway::add_event_routes(router);
  const auto sender = std::make_shared<Sender>(daemon.loop, input);
  {
    gateway::Server server(daemon.loop, router);
    server.serve(sender);
    daemon.run(*sender, input);
  }
  daemon.loop.run_for(std::chrono::seconds(1));
  return sender->received;
}

}  // namespace af::fuzz
