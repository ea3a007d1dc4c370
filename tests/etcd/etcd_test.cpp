#include <catch2/catch.hpp>

#include "etcd/image.hpp"
#include "etcd/roster.hpp"
#include "etcd/turns.hpp"
#include "support/etcd_process.hpp"

namespace af::test {
namespace {

using namespace std::chrono_literals;
using namespace etcd;

TEST_CASE("nodes that lost a race go in order, and one that stays away holds nobody up for long") {
  Turns turns;
  const Instant now;
  CHECK(turns.wait_of("a", now) == 0ms);
  turns.ask("b", 10ms, now);
  turns.ask("c", 20ms, now);
  CHECK(turns.wait_of("a", now) == 10ms);
  CHECK(turns.wait_of("b", now) == 0ms);
  CHECK(turns.wait_of("c", now + 4ms) == 6ms);
  turns.served("b", now + 5ms);
  CHECK(turns.wait_of("c", now + 5ms) == 0ms);
  CHECK(turns.wait_of("b", now + 5ms) == 20ms);
  CHECK(turns.wait_of("a", now + 25ms) == 0ms);
}

TEST_CASE("a member is down only when a reading that began after its lease finds the same heartbeat") {
  const auto beat = [](std::int64_t revision) { return Pairs{{"key", to_text(Member{"a"}), revision}}; };
  Roster roster;
  const Instant now;
  roster.update(beat(1), now, now);
  CHECK(roster.is_up("a"));
  CHECK_FALSE(roster.members().at("a").has_beaten);
  // This node was paused before it saw the answer.
  roster.update(beat(1), now + 1s, now + 60s);
  CHECK(roster.is_up("a"));
  roster.update(beat(1), now + 60s, now + 60s);
  CHECK_FALSE(roster.is_up("a"));
  roster.update(beat(2), now + 61s, now + 61s);
  CHECK(roster.is_up("a"));
  CHECK(roster.members().at("a").has_beaten);
  roster.update({}, now + 62s, now + 62s);
  CHECK_FALSE(roster.is_up("a"));
}

TEST_CASE("the layout's texts are the stored format") {
  const Position position{7, 42, "ab"};
  const std::string record = "00000000000000000042 7 ab cd node 0\nbytes\n";
  CHECK(to_text(Record{position, "cd", "node", 0, "bytes\n"}) == record);
  CHECK(to_text(parse_record(record)) == record);
  const std::string manifest = "00000000000000000042 7 ab 1000 40 3";
  CHECK(to_text(Manifest{position, Time(1s), 40, 3}) == manifest);
  CHECK(to_text(parse_manifest(manifest)) == manifest);
  CHECK(Layout("/af").record(42) == "/af/live/log/00000000000000000042");
  CHECK(Layout("/af/").piece(position, 1, 0) == "/af/pieces/00000000000000000042/ab/000000000001/000000");
  CHECK_THROWS_WITH(parse_record("42 7 ab\n"), "a record is damaged");
  CHECK_THROWS_WITH(parse_manifest(""), "a record is damaged");
}

TEST_CASE("a log that lacks what a node has seen is known to be restored") {
  Image image{.recovered = {.checkpoint = {.history_floor = 10}},
              .position = {7, 30, "c"},
              .stamps = {{20, "b"}, {30, "c"}}};
  CHECK(image.follows({7, 5, "swept"}));
  CHECK(image.follows({7, 20, "b"}));
  CHECK(image.follows({6, 20, "of the epoch before"}));
  CHECK_FALSE(image.follows({7, 20, "other"}));
  CHECK_FALSE(image.follows({7, 25, "lost"}));
  CHECK_FALSE(image.follows({7, 40, "lost"}));
  CHECK_FALSE(image.follows({8, 1000, "of a later epoch"}));
}

TEST_CASE("an IL is copied into etcd and read back whole, with values larger than a request") {
  net::EventLoop loop;
  etcd::Client client(loop, {{etcd_url()}});
  Depot depot(loop, client, Layout("copied"));
  CHECK_FALSE(depot.read());
  const std::string large(5 * chunk_bytes, 'x');
  const auto entry = [](const char* key, const std::string& value) {
    return std::make_shared<const Entry>(Entry{key, value, 3});
  };
  const il::Checkpoint checkpoint{
      9, 9, Time(1s), 9, {{"A", {entry("a", large), entry("b", "2")}}, {"B", {entry("c", "3")}}}};
  REQUIRE(depot.copy_in({"id", 7}, checkpoint, {{"admin.token", "t"}}));
  CHECK_FALSE(depot.copy_in({"other", 8}, checkpoint, {}));
  CHECK_FALSE(depot.found({}, {}));

  const Image image = depot.read().value();
  CHECK(image.recovered.id == "id");
  CHECK(image.recovered.epoch == 7);
  CHECK(image.secrets == Secrets{{"admin.token", "t"}});
  std::map<std::string, std::string> values;
  for (const auto& part : image.recovered.checkpoint.parts) {
    for (const EntryPtr& each : part.entries) values[part.topic + each->key] = each->value;
  }
  CHECK((values == std::map<std::string, std::string>{{"Aa", large}, {"Ab", "2"}, {"Bc", "3"}}));

  REQUIRE(depot.begin_epoch(image, 50));
  CHECK_FALSE(depot.mark_departed(image, "a"));
  const Image later = depot.read().value();
  CHECK(later.position.epoch != 7);
  CHECK(later.position.head > 50);
  REQUIRE(depot.mark_departed(later, "a"));
  CHECK(depot.mark_departed(later, "a"));
  CHECK_FALSE(depot.mark_departed(later, "b"));
  CHECK(depot.read().value().taken_by == "a");
  CHECK(depot.copy_in({"other", 8}, checkpoint, {}));
  CHECK(depot.read().value().recovered.log.empty());
}

}  // namespace
}  // namespace af::test
