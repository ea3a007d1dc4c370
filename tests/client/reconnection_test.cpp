#include <fmt/format.h>

#include <atomic>
#include <catch2/catch.hpp>
#include <csignal>

#include "support/rig.hpp"

namespace af::test {

using std::chrono::milliseconds;

TEST_CASE("afd is killed under a writer and a watcher, and no change is lost, repeated or reordered") {
  Rig rig(Backend::remote);
  Il writer = rig.admin();
  Il reader = rig.admin();
  writer.create_topic("Counts").value();
  Inbox<std::pair<int, Revision>> seen;
  Inbox<std::pair<int, Revision>> answered;
  std::atomic<int> failures = 0;
  const Handle watch = reader.watch({{"Counts"}}, [&](const Result<Update>& update) {
    failures += update ? 0 : 1;
    for (const Event& event : update ? update->events : std::vector<Event>{}) {
      seen.add({std::stoi(event.entry->value), event.entry->revision});
    }
  });
  reader.list("Counts").value();

  constexpr int rounds = 20;
  constexpr int each_round = 1500;
  std::atomic<int> repeats = 0;
  for (int round = 0; round < rounds; ++round) {
    for (int i = round * each_round; i < (round + 1) * each_round; ++i) {
      writer.put("Counts", std::to_string(i % 7), std::to_string(i), [&, i](const Result<Commit>& commit) {
        failures += commit ? 0 : 1;
        repeats += commit && commit->repeated ? 1 : 0;
        answered.add({i, commit ? commit->outcomes[0].revision : 0});
      });
      // Some of the writes under way are then durable but unanswered, and others have not arrived.
      if (i % each_round == each_round - 100) rig.afd->kill();
    }
    rig.afd->start();
    answered.await(static_cast<std::size_t>(round + 1) * each_round);
  }
  const auto changes = seen.await(rounds * each_round);
  CHECK(failures == 0);
  CHECK(changes == answered.await(0));
  CHECK(std::ranges::is_sorted(changes));
  CHECK(repeats > 0);
}

TEST_CASE("a write that a frozen node still holds does not land after a later one") {
  const std::vector<std::string> cluster = {"--etcd", etcd_url(), "--etcd-prefix", random_hex(8)};
  const AfdProcess frozen(cluster);
  const AfdProcess other(cluster);
  Il il({.urls = {frozen.url(), other.url()}, .token = frozen.admin_token(), .timeout = milliseconds(2000)});
  il.create_topic("Trips").value();
  frozen.signal(SIGSTOP);
  CHECK(code_of(il.put("Trips", "a", "1")) == Code::in_doubt);
  il.put("Trips", "a", "2").value();
  frozen.signal(SIGCONT);
  // This one queues behind whatever the node had.
  Il woken({{frozen.url()}, frozen.admin_token()});
  woken.put("Trips", "b", "1").value();
  CHECK(woken.get("Trips", "a").value()->value == "2");
}

TEST_CASE("a call waits for an IL that is not up yet, at whichever address it comes up") {
  Rig rig(Backend::remote);
  AfdProcess gone;
  gone.kill();
  rig.afd->kill();
  Options options = rig.options();
  options.urls.insert(options.urls.begin(), gone.url());
  Inbox<bool> connected;
  options.on_connection = [&](const Result<>& state) { connected.add(static_cast<bool>(state)); };
  Il il(options);
  Inbox<bool> done;
  il.put("internalTopics", "Trips", "{}",
         [&](const Result<Commit>& commit) { done.add(static_cast<bool>(commit)); });
  CHECK_FALSE(connected.await(1)[0]);
  rig.afd->start();
  CHECK(done.await(1)[0]);
  CHECK(connected.await(2).back());
  CHECK_FALSE(il.il_id().empty());
}

TEST_CASE("a write that was never sent is unavailable, and one that was is in doubt") {
  Rig rig(Backend::remote);
  rig.admin().create_topic("Trips").value();
  Options options = rig.options();
  options.timeout = milliseconds(500);
  Il il(options);
  wait_until([&] { return static_cast<bool>(il.list("Trips")); });
  rig.afd->signal(SIGSTOP);
  CHECK(code_of(il.put("Trips", "a", "1")) == Code::in_doubt);
  rig.afd->kill();
  const auto unsent = il.put("Trips", "b", "1");
  CHECK(code_of(unsent) == Code::unavailable);
  CHECK_THAT(unsent.error().message, Catch::Contains(rig.afd->url()));
}

TEST_CASE("a write is not sent again to another IL, and a view follows that one") {
  Rig rig(Backend::remote);
  Il il = rig.admin();
  il.create_topic("Trips").value();
  il.put("Trips", "old", "1").value();
  const View view = View::open(il, "Trips").value();
  const std::string id = il.il_id();
  rig.afd->signal(SIGSTOP);
  Inbox<std::optional<Code>> outcome;
  il.put("Trips", "a", "1", [&](const Result<Commit>& commit) { outcome.add(code_of(commit)); });
  CHECK(il.il_id() == id);
  rig.afd->kill();
  for (const char* file : {"il.db", "il.db-wal", "il.db-shm"}) {
    std::filesystem::remove(rig.afd->data_folder() / file);
  }
  rig.afd->start();
  CHECK(outcome.await(1)[0] == Code::in_doubt);
  CHECK(view.wait_until([&] { return view.get("old") == nullptr; }, std::chrono::minutes(1)));
  CHECK(il.il_id() != id);
}

TEST_CASE("revoking a token ends its watches, and a wrong one fails at once") {
  const Rig rig(Backend::remote);
  rig.admin().create_topic("Trips").value();
  Il vendor = rig.connect("vendor", {"Trips"}, {});
  const View view = View::open(vendor, "Trips").value();
  rig.admin().erase("internalTokens", "vendor").value();
  CHECK(code_of(view.wait_until([] { return false; }, std::chrono::minutes(1))) == Code::unauthenticated);
  CHECK(code_of(vendor.list("Trips")) == Code::unauthenticated);
  CHECK(code_of(Il(rig.options("wrong")).list("Trips")) == Code::unauthenticated);
}

TEST_CASE("the library verifies afd's certificate") {
  const Rig rig(Backend::remote);
  const AfdProcess other;
  Options options = rig.options();
  options.urls = {fmt::format("https://localhost:{}", rig.afd->port())};
  options.ca_file = rig.afd->data_folder() / "ca.pem";
  CHECK(Il(options).list("internalTopics"));
  options.ca_file = other.data_folder() / "ca.pem";
  CHECK_THAT(Il(options).list("internalTopics").error().message, Catch::Contains("TLS"));
  options.ca_file = "missing.pem";
  CHECK_THROWS_WITH(Il(options), Catch::Contains("missing.pem"));
}

TEST_CASE("Bounded: a full IL refuses growth, and takes what shrinks it") {
  const Rig rig(Backend::remote, {"--max-data-size", "8M", "--max-value-size", "3M"});
  Il il = rig.admin();
  il.create_topic("Big").value();
  const std::string value = json_string(std::string(3'000'000, 'x'));
  il.put("Big", "a", value).value();
  il.put("Big", "b", value).value();
  CHECK(code_of(il.put("Big", "c", value)) == Code::storage_full);
  CHECK(il.put("Big", "b", value));
  CHECK(il.commit(Transaction{}.erase("Big", "a").put("Big", "c", value)));
  CHECK(code_of(il.put("Big", "a", std::string(limit::request_bytes, '1'))) == Code::too_large);
  CHECK(code_of(il.get("Big", "\xff")) == Code::invalid);
}

}  // namespace af::test
