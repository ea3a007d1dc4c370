#include "gateway/server.hpp"

#include <catch2/catch.hpp>

#include "fakes/memory_storage.hpp"
#include "gateway/topic_routes.hpp"

namespace af::gateway {
namespace {

using namespace std::chrono_literals;

/// A client that sends what the test tells it to, and takes answers unless it is stalled.
struct ScriptedClient final : net::Stream {
  explicit ScriptedClient(Loop& its_loop) : loop(its_loop) {}

  void read(std::span<char> buffer, Done<std::size_t> done) override {
    room = buffer;
    on_read = std::move(done);
  }
  void write(std::string_view bytes, Done<> done) override {
    received += bytes;
    if (!stalled) loop.post([done = std::move(done)] { done({}); });
  }
  void finish_writing() override {}
  void close() override {
    closed = true;
    on_read = nullptr;
  }
  bool is_quiet() override { return true; }

  void send(std::string_view bytes) {
    if (closed) return;
    std::ranges::copy(bytes, room.begin());
    std::exchange(on_read, {})(bytes.size());
  }

  Loop& loop;
  std::span<char> room;
  Done<std::size_t> on_read;
  std::string received;
  bool stalled = false;
  bool closed = false;
};

struct ServerRig {
  ServerRig() {
    const auto stream = [](const ExchangePtr& exchange) {
      exchange->stream(
          {}, [](std::string&) { return true; }, "beat");
    };
    router.add({.methods = "GET", .pattern = "/stream", .handler = stream, .needs_token = false});
    router.add(
        {.methods = "GET", .pattern = "/wait", .handler = [](const ExchangePtr&) {}, .needs_token = false});
    router.add({"GET", "/wait-with-token", {}, [](const ExchangePtr&) {}});
    server.serve(client);
  }

  test::ManualLoop loop;
  test::MemoryStorage storage{loop};
  il::Store store{loop, storage, {}};
  il::Principal vendor{"vendor", il::Role::none, {"t"}};
  CallerPtr caller = std::make_shared<Caller>(Caller{store, vendor, store.connect(vendor)});
  Router router{[this](std::string_view token) -> Result<CallerPtr> {
    if (token == "right") return caller;
    return Error{Code::unauthenticated};
  }};
  Server server{loop, router, {.connections = 1}};
  std::shared_ptr<ScriptedClient> client = std::make_shared<ScriptedClient>(loop);
};

}  // namespace

TEST_CASE_METHOD(ServerRig, "Bounded: a header that trickles in is given up on") {
  for (const char c : std::string("GET /wait")) {
    client->send({&c, 1});
    loop.run_for(10s);
  }
  CHECK(client->closed);
  CHECK(server.connection_count() == 0);
}

TEST_CASE_METHOD(ServerRig, "a wait may take as long as it likes") {
  client->send("GET /wait HTTP/1.1\r\n\r\n");
  loop.run_for(1h);
  CHECK_FALSE(client->closed);
}

TEST_CASE_METHOD(ServerRig, "Bounded: a silent stream has a heartbeat, and ends when its client stalls") {
  client->send("GET /stream HTTP/1.1\r\n\r\n");
  loop.run_for(10min);
  CHECK_THAT(client->received, Catch::EndsWith("4\r\nbeat\r\n"));
  CHECK_FALSE(client->closed);
  client->stalled = true;
  loop.run_for(2min);
  CHECK(client->closed);
}

TEST_CASE_METHOD(ServerRig, "Bounded: without a token the body is not waited for") {
  client->send("POST /x/values HTTP/1.1\r\nContent-Length: 1000000\r\n\r\n");
  CHECK_THAT(client->received, Catch::StartsWith("HTTP/1.1 401") && Catch::Contains("Connection: close"));
  loop.run_for(5s);
  CHECK(client->closed);
}

TEST_CASE_METHOD(ServerRig, "Bounded: past the limit of connections, one that has shown no token makes way") {
  const auto holder = std::make_shared<ScriptedClient>(loop);
  server.serve(holder);
  CHECK(client->closed);
  holder->send("GET /wait-with-token HTTP/1.1\r\nAuthorization: Bearer right\r\n\r\n");
  const auto another = std::make_shared<ScriptedClient>(loop);
  server.serve(another);
  CHECK(another.use_count() == 1);
  CHECK_FALSE(holder->closed);
}

TEST_CASE_METHOD(ServerRig,
                 "Bounded: a connection that was taken over counts against the limit until it ends") {
  net::StreamPtr taken;
  router.add({"GET", "/upgrade", {}, [&](const ExchangePtr& exchange) { taken = exchange->take_stream(); }});
  client->send("GET /upgrade HTTP/1.1\r\nAuthorization: Bearer right\r\n\r\n");
  REQUIRE(taken);
  server.serve(std::make_shared<ScriptedClient>(loop));
  CHECK(server.connection_count() == 0);
  taken = nullptr;
  server.serve(std::make_shared<ScriptedClient>(loop));
  CHECK(server.connection_count() == 1);
}

TEST_CASE_METHOD(ServerRig,
                 "Bounded: events that wait count against the token, and none are added past its budget") {
  const std::size_t megabytes_elsewhere = GENERATE(0, 255);
  add_event_routes(router);
  const auto admin = store.connect({"admin", il::Role::admin});
  const auto put = [&](const std::string& topic, const std::string& value) {
    admin->commit(Transaction{}.put(topic, "T", value),
                  [](const Result<Commit>& commit) { REQUIRE(commit); });
    loop.run_for(10ms);
  };
  put(il::topics_topic, "{}");
  client->stalled = true;
  client->send("GET /T/events HTTP/1.1\r\nAuthorization: Bearer right\r\n\r\n");
  const Charge elsewhere(caller, megabytes_elsewhere << 20);
  for (int i = 0; i < 20; ++i) put("T", '"' + std::string(500'000, 'x') + '"');
  CHECK(caller->held_bytes >> 20 == (megabytes_elsewhere == 0 ? 4 : 256));
}

TEST_CASE_METHOD(ServerRig, "Bounded: a body that trickles in is given up on, and costs its token no more") {
  client->send("GET /wait-with-token HTTP/1.1\r\nAuthorization: Bearer right\r\nContent-Length: 100\r\n\r\n");
  CHECK(caller->held_bytes > 0);
  for (int i = 0; i < 3; ++i) {
    client->send("x");
    loop.run_for(21s);
  }
  CHECK(client->received.starts_with("HTTP/1.1 408"));
  CHECK(caller->held_bytes == 0);
}

TEST_CASE_METHOD(ServerRig, "Bounded: a token whose connections take too much memory is refused more") {
  const Charge others(caller, std::size_t{300} << 20);
  client->send("GET /wait-with-token HTTP/1.1\r\nAuthorization: Bearer right\r\n\r\n");
  CHECK(client->received.starts_with("HTTP/1.1 503"));
}

}  // namespace af::gateway
