#include <atomic>
#include <catch2/catch.hpp>
#include <thread>

#include "af/json.hpp"
#include "support/rig.hpp"
#include "trip.pb.h"

namespace af::test {
namespace {

using namespace std::chrono_literals;

struct Platform {
  std::string station;
  int track = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Platform, station, track)

#define BOTH_BACKENDS                                                              \
  const Rig rig(GENERATE(Backend::in_process, Backend::remote, Backend::cluster)); \
  Il il = rig.admin()

}  // namespace

TEST_CASE("a Protobuf topic registers its type, and keeps to it") {
  BOTH_BACKENDS;
  Topic<rail::Trip> trips(il, "Trips");
  trips.create({.key_field = "id"}).value();
  trips.create({.key_field = "id"}).value();
  rail::Trip trip;
  trip.set_id("ICE");
  trip.add_stops()->mutable_departure()->set_seconds(1'800'000'000);
  const Revision revision = trips.put("", trip).value();
  CHECK(trips.get("ICE").value().value.SerializeAsString() == trip.SerializeAsString());
  CHECK(code_of(trips.put_if("ICE", trip, revision + 1)) == Code::condition_failed);
  CHECK(trips.list().value().at(0).revision == revision);

  CHECK_THAT(Topic<rail::Depot>(il, "Trips").put("a", {}).error().message,
             Catch::Contains("holds rail.Trip"));
  CHECK(Topic<rail::Depot>(il, "trips").get("ICE").error().message ==
        "The topic trips holds rail.Trip, not rail.Depot.");
  CHECK(code_of(Topic<rail::Depot>(il, "Trips").list()) == Code::invalid);
  CHECK(code_of(Topic<nlohmann::json>(il, "Trips").get("ICE")) == Code::invalid);
  trip.mutable_stops(0)->mutable_departure()->set_seconds(INT64_MAX);
  CHECK(code_of(trips.put("", trip)) == Code::invalid);
  const auto put_bytes = [&](std::string bytes) {
    return il.commit(
        {.operations = {{.topic = "Trips", .key = "a", .value = std::move(bytes), .type = "rail.Trip"}}});
  };
  CHECK(put_bytes("\x1a\3\n\1\xff").error().pointer == "/stops/station");
  CHECK(put_bytes("\x12\1a").error().pointer == "/delay");
  CHECK_THAT(put_bytes("\x48\1").error().message, Catch::Contains("number 9"));
  CHECK(code_of(put_bytes("\n\5a")) == Code::invalid);
}

TEST_CASE("an older program's create leaves a newer type as it is") {
  BOTH_BACKENDS;
  Type newer = Codec<rail::Trip>::type();
  std::string& text = newer.files.at(newer.file);
  text.insert(text.find("int32 delay"), "bool late = 9; ");
  il.create_topic("Trips", {.type = newer}).value();
  Topic<rail::Trip>(il, "Trips").create().value();
  CHECK(il.put("Trips", "a", R"({"late": true})"));
}

TEST_CASE("a JSON topic converts the program's own types") {
  BOTH_BACKENDS;
  Topic<Platform> platforms(il, "Platforms");
  platforms.create().value();
  platforms.put("a", {"Ulm", 4}).value();
  CHECK(il.get("Platforms", "a").value()->value == R"({"station":"Ulm","track":4})");
  CHECK(platforms.get("a").value().value.track == 4);
  il.put("Platforms", "b", "{}").value();
  CHECK(platforms.list().error().key == "b");
}

TEST_CASE("pipelined writes keep their order, and the last copy of an Il waits for them") {
  BOTH_BACKENDS;
  il.create_topic("Trips").value();
  std::vector<Revision> revisions;
  {
    Il writer = rig.admin();
    for (int i = 0; i < 5000; ++i) {
      writer.put("Trips", "a", std::to_string(i), [&](const Result<Commit>& commit) {
        revisions.push_back(commit.value().outcomes[0].revision);
      });
    }
  }
  CHECK(revisions.size() == 5000);
  CHECK(std::ranges::adjacent_find(revisions, std::greater_equal<>()) == revisions.end());
  CHECK(il.get("Trips", "a").value()->value == "4999");
}

TEST_CASE("threads share one Il") {
  BOTH_BACKENDS;
  il.create_topic("Counts").value();
  il.put("Counts", "n", "0").value();
  const auto count = [&] {
    for (int done = 0; done < 50;) {
      const EntryPtr entry = il.get("Counts", "n").value();
      done += il.put_if("Counts", "n", std::to_string(std::stoi(entry->value) + 1), entry->revision) ? 1 : 0;
    }
  };
  { const std::array threads = {std::jthread(count), std::jthread(count), std::jthread(count)}; }
  CHECK(il.get("Counts", "n").value()->value == "150");
}

TEST_CASE("a callback may block, and may drop its own watch") {
  BOTH_BACKENDS;
  il.create_topic("In").value();
  il.create_topic("Out").value();
  const View out = View::open(il, "Out").value();
  Handle watch = il.watch({{"In"}}, [&](const Result<Update>& update) {
    if (update->snapshot) return;
    il.put("Out", update->events[0].entry->key, "1").value();
    watch = nullptr;
  });
  il.put("In", "a", "1").value();
  il.put("In", "b", "1").value();
  out.wait_until([&] { return out.get("a") != nullptr; }, 1min).value();
  Inbox<bool> later;
  const Handle timer = il.after(0ms, [&] { later.add(true); });
  later.await(1);
  CHECK(out.get("b") == nullptr);
}

TEST_CASE("a view shows a write as soon as that has returned") {
  BOTH_BACKENDS;
  CHECK(code_of(View::open(il, "Trips")) == Code::no_topic);
  il.create_topic("Trips").value();
  il.put("Trips", "old", "0").value();
  CHECK(code_of(View::open(rig.connect("other", {"Depots"}, {}), "Trips")) == Code::forbidden);
  const View view = View::open(il, "Trips").value();
  CHECK(view.list().entries.size() == 1);
  for (int i = 0; i < 100; ++i) {
    const Revision revision = il.put("Trips", "a", "1").value();
    REQUIRE(view.get("a")->revision == revision);
  }
  CHECK(code_of(view.wait_until([] { return false; }, 1ms)) == Code::unavailable);
  il.remove_topic("Trips").value();
  CHECK(view.list().entries.empty());
}

TEST_CASE("a pattern watch covers later topics, as far as they may be read") {
  BOTH_BACKENDS;
  Il reader = rig.connect("reader", {"Open*"}, {});
  Inbox<std::string> seen;
  const Handle watch = reader.watch({{"*"}}, [&](const Result<Update>& update) {
    if (update->snapshot) seen.add("snapshot");
    for (const Event& event : update->events) {
      seen.add(event.topic + "/" + event.entry->key + " by " + event.entry->writer);
    }
  });
  seen.await(1);
  for (const char* topic : {"Shut", "OpenA"}) {
    il.commit(Transaction{}.put("internalTopics", topic, "{}").put(topic, "k", "1")).value();
  }
  CHECK(seen.await(3) ==
        std::vector<std::string>{"snapshot", "internalTopics/OpenA by admin", "OpenA/k by admin"});
}

TEST_CASE("a request takes effect once, with two programs serving it") {
  BOTH_BACKENDS;
  il.create_topic("Asks", {.requests = true}).value();
  il.create_topic("Counts").value();
  il.put("Counts", "n", "0").value();
  const auto serve = [&rig] {
    Il service = rig.admin();
    return service.serve("Asks", [service](const Entry& request, Transaction& effects) mutable -> Reply {
      if (request.value == "\"no\"") return {"\"never\"", true};
      if (request.value == "\"throw\"") throw std::runtime_error("broken");
      const EntryPtr count = service.get("Counts", "n").value();
      const std::string next = std::to_string(std::stoi(count->value) + 1);
      effects.require("Counts", "n", count->revision).put("Counts", "n", next);
      return {next};
    });
  };
  const std::array servers = {serve(), serve()};
  Il asker = rig.connect("asker", {}, {"Asks"});
  for (int i = 1; i <= 30; ++i) REQUIRE(asker.request("Asks", "\"add\"").value().value == std::to_string(i));
  const Reply refusal = asker.request("Asks", "\"no\"").value();
  CHECK(std::pair(refusal.refused, refusal.value) == std::pair(true, std::string("\"never\"")));
  CHECK(asker.request("Asks", "\"throw\"").value().value == R"({"error":"broken"})");
  CHECK(il.get("Counts", "n").value()->value == "30");
}

TEST_CASE("whoever may only write requests sees the replies to its own and to no others") {
  BOTH_BACKENDS;
  il.create_topic("Asks", {.requests = true}).value();
  Il asker = rig.connect("asker", {}, {"Asks"});
  const Cursor start = asker.commit(Transaction{}.put("Asks", "mine", "1")).value().cursor;
  il.put("Asks", "theirs", "2").value();
  il.commit(Transaction{}.erase("Asks", "theirs", "\"private\"").erase("Asks", "mine", "\"yours\"")).value();
  Inbox<Update> seen;
  const Handle watch =
      asker.watch({{"Asks"}, "", start}, [&](const Result<Update>& update) { seen.add(update.value()); });
  const std::vector<Event> events = seen.await(1)[0].events;
  REQUIRE(events.size() == 1);
  CHECK(events[0].entry->value == "\"yours\"");
}

TEST_CASE("a request that nobody answers is taken back") {
  BOTH_BACKENDS;
  il.create_topic("Asks", {.requests = true}).value();
  CHECK(code_of(il.request("Asks", "1", 10ms)) == Code::unavailable);
  CHECK(il.list("Asks").value().entries.empty());
}

TEST_CASE("Bounded: a stalled watcher is told to list again, and slows no writer") {
  BOTH_BACKENDS;
  il.create_topic("Big", {.persistent = false}).value();
  Il slow = rig.admin();
  std::atomic<bool> is_stalled = true;
  std::vector<Revision> revisions;
  Inbox<std::string> endings;
  Inbox<std::size_t> snapshots;
  const Handle follower = slow.follow({{"Big"}}, [&](const Result<Update>& update) {
    if (update->snapshot) snapshots.add(update->events.size());
  });
  const Handle watch = slow.watch({{"Big"}}, [&](const Result<Update>& update) {
    wait_until([&] { return !is_stalled; });
    update ? revisions.push_back(update->cursor.revision)
           : endings.add(update.error().code == Code::list_again ? "list again" : "other");
  });
  slow.list("Big").value();
  for (int i = 0; i < 200; ++i) il.put("Big", "a", json_string(std::string(500'000, 'x'))).value();
  is_stalled = false;
  CHECK(endings.await(1)[0] == "list again");
  CHECK(revisions.back() - revisions[1] == revisions.size() - 2);
  CHECK(snapshots.await(2)[1] == 1);
}

}  // namespace af::test
