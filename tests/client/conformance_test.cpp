#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "base/text.hpp"
#include "client/rest_client.hpp"
#include "support/rig.hpp"

// What holds of every way to the IL. Each case runs on the in-process IL, on afd through the library, and on
// afd through REST; the last two also on two nodes that share an etcd.
namespace af::test {
namespace {

using Lines = std::vector<std::string>;

struct Way {
  explicit Way(std::string its_name)
      : name(std::move(its_name)),
        rig(name == "in-process"     ? Backend::in_process
            : name.ends_with("etcd") ? Backend::cluster
                                     : Backend::remote) {
    UNSCOPED_INFO(name);
    il.create_topic("Trips").value();
  }

  Il connect(const std::string& who, const Lines& read, const Lines& write) const {
    return name.starts_with("REST")
               ? connect_by_rest(rig.afd->port(), rig.token({who, il::Role::none, read, write}))
               : rig.connect(who, read, write);
  }

  std::string name;
  Rig rig;
  Il il = name.starts_with("REST") ? connect_by_rest(rig.afd->port(), rig.afd->admin_token()) : rig.admin();
};

#define EVERY_WAY \
  Way way(GENERATE(as<std::string>{}, "in-process", "remote", "REST", "remote on etcd", "REST on etcd"))

Lines keys_of(const Result<Listing>& listing) {
  Lines keys;
  for (const EntryPtr& entry : listing.value().entries) keys.push_back(entry->key);
  return keys;
}

/// Notes each update as one line.
struct Watched {
  Watched(Il& il, WatchRequest request)
      : handle(il.watch(std::move(request), [this](const Result<Update>& update) {
          std::string line = !update ? fmt::format("error {}", static_cast<int>(update.error().code))
                             : update->snapshot ? "snapshot"
                                                : "change";
          for (const Event& event : update ? update->events : std::vector<Event>{}) {
            constexpr std::array kinds = {"put", "erase", "refuse", "drop"};
            line += fmt::format(" {}:{}={}", kinds.at(static_cast<std::size_t>(event.kind)), event.entry->key,
                                event.entry->value);
          }
          if (update) cursors.add(update->cursor);
          lines.add(line);
        })) {}

  Inbox<std::string> lines;
  Inbox<Cursor> cursors;
  Handle handle;
};

std::string error_line(Code code) {
  return fmt::format("error {}", static_cast<int>(code));
}

constexpr const char* trip_proto = R"(syntax = "proto3"; package rail;
message Trip { string id = 1; int32 delay = 2; repeated Stop stops = 3; string note = 4; }
message Stop { string station = 1; })";

Result<Revision> register_trip(Il& il, const std::string& from = "", const std::string& to = "") {
  std::string text = trip_proto;
  if (!from.empty()) text.replace(text.find(from), from.size(), to);
  return il.put("internalTypes", "trip.proto", dump({{"proto", text}}));
}

}  // namespace

TEST_CASE("a value comes back as written, under a rising revision") {
  EVERY_WAY;
  const std::string value = R"({"z": 1.10, "a": [12345678901234567890123]})";
  const Revision first = way.il.put("Trips", "Zürich/1 ?&%", value).value();
  CHECK(way.il.get("TRIPS", "Zürich/1 ?&%").value()->value == value);
  CHECK(way.il.get("Trips", "Zürich/1 ?&%").value()->revision == first);
  CHECK(way.il.put("Trips", "b", "2").value() > first);
  CHECK(way.il.erase("Trips", "b").value());
  CHECK_FALSE(way.il.erase("Trips", "b").value());
  CHECK(code_of(way.il.get("Trips", "b")) == Code::not_found);
}

TEST_CASE("a list is in key order, within its range") {
  EVERY_WAY;
  for (const char* key : {"b2", "a", "b1", "c", "b3"}) way.il.put("Trips", key, "0").value();
  CHECK(keys_of(way.il.list("Trips")) == Lines{"a", "b1", "b2", "b3", "c"});
  CHECK(keys_of(way.il.list("Trips", {.prefix = "b", .after = "b1", .limit = 1})) == Lines{"b2"});
  CHECK(keys_of(way.il.list("Trips", {.limit = 0})).empty());
}

TEST_CASE("a long list and a long snapshot arrive whole") {
  EVERY_WAY;
  Transaction many;
  for (int i = 0; i < 3000; ++i) many.put("Trips", std::to_string(i), json_string(std::string(200, 'x')));
  way.il.commit(many).value();
  CHECK(way.il.list("Trips").value().entries.size() == 3000);
  const Watched watched(way.il, {{"Trips"}});
  CHECK(std::ranges::count(watched.lines.await(1)[0], '=') == 3000);
}

TEST_CASE("a conditional put holds only for the revision that it names") {
  EVERY_WAY;
  CHECK(code_of(way.il.put_if("Trips", "a", "0", Condition::present)) == Code::condition_failed);
  const Revision first = way.il.put_if("Trips", "a", "1", Condition::absent).value();
  CHECK(code_of(way.il.put_if("Trips", "a", "0", Condition::absent)) == Code::condition_failed);
  way.il.put_if("Trips", "a", "2", first).value();
  CHECK(code_of(way.il.put_if("Trips", "a", "0", first)) == Code::condition_failed);
  CHECK(way.il.get("Trips", "a").value()->value == "2");
}

TEST_CASE("Atomic: a transaction that fails leaves nothing, not even its topic") {
  EVERY_WAY;
  Transaction transaction;
  transaction.put("internalTopics", "Depots", "{}").put("Depots", "a", "1").put("Trips", "a", "1");
  CHECK(code_of(way.il.commit(Transaction(transaction).put("Missing", "a", "1"))) == Code::no_topic);
  CHECK(code_of(way.il.list("Depots")) == Code::no_topic);
  CHECK(keys_of(way.il.list("Trips")).empty());
  const Revision revision = way.il.commit(transaction).value().cursor.revision;
  CHECK(way.il.get("Depots", "a").value()->revision == revision);
  CHECK(way.il.get("Trips", "a").value()->revision == revision);
}

TEST_CASE("bad input is refused, and the connection goes on") {
  EVERY_WAY;
  CHECK(code_of(way.il.put("Trips", "a", "{")) == Code::invalid);
  CHECK(code_of(way.il.put("Trips", "a\n", "1")) == Code::invalid);
  CHECK(code_of(way.il.put("Trips", std::string(limit::key_bytes + 1, 'k'), "1")) == Code::too_large);
  CHECK(code_of(way.il.put("Trips", "a", json_string(std::string(limit::value_bytes - 1, 'v')))) ==
        Code::too_large);
  CHECK(code_of(way.il.put("Trips", "a", std::string(200, '[') + std::string(200, ']'))) == Code::invalid);
  CHECK(way.il.put("Trips", "a", json_string(std::string(limit::value_bytes - 2, 'v'))));
}

TEST_CASE("a repeat under an idempotency key changes nothing") {
  EVERY_WAY;
  Transaction once{.idempotency = {"k"}};
  const Revision first = way.il.commit(once.put("Trips", "a", "1")).value().outcomes[0].revision;
  way.il.put("Trips", "a", "2").value();
  CHECK(way.il.commit(once).value().outcomes[0].revision == first);
  CHECK(way.il.get("Trips", "a").value()->value == "2");
  CHECK(code_of(way.il.commit(once.put("Trips", "b", "1"))) == Code::conflict);
}

TEST_CASE("Gapless: a watch gives a snapshot, then whole transactions, and resumes") {
  EVERY_WAY;
  way.il.put("Trips", "a", "1").value();
  const Watched watched(way.il, {{"Trips"}});
  watched.lines.await(1);
  way.il.commit(Transaction{}.put("Trips", "b", "2").erase("Trips", "a")).value();
  way.il.put("Trips", "c", "3").value();
  CHECK(watched.lines.await(3) == Lines{"snapshot put:a=1", "change put:b=2 erase:a=", "change put:c=3"});
  const Watched resumed(way.il, {{"Trips"}, "", watched.cursors.await(3)[1]});
  const Watched keyed(way.il, {{"Trips"}, "b"});
  resumed.lines.await(1);
  keyed.lines.await(1);
  way.il.remove_topic("Trips").value();
  CHECK(resumed.lines.await(2) == Lines{"change put:c=3", "change drop:="});
  CHECK(keyed.lines.await(2) == Lines{"snapshot put:b=2", "change drop:="});
}

TEST_CASE("Gapless: a cursor of another epoch must list again") {
  EVERY_WAY;
  Cursor foreign = way.il.list("Trips").value().cursor;
  ++foreign.epoch;
  CHECK(Watched(way.il, {{"Trips"}, "", foreign}).lines.await(1) == Lines{error_line(Code::list_again)});
}

TEST_CASE("a request is pending until it is consumed, with a reply or a refusal") {
  EVERY_WAY;
  way.il.create_topic("Asks", {.requests = true}).value();
  const Watched watched(way.il, {{"Asks"}});
  watched.lines.await(1);
  way.il.commit(Transaction{}.put("Asks", "a", "1").put("Asks", "b", "2")).value();
  CHECK(code_of(way.il.put("Asks", "a", "3")) == Code::conflict);
  way.il.commit(Transaction{}.erase("Asks", "a", "\"yes\"").refuse("Asks", "b", "\"no\"")).value();
  CHECK(watched.lines.await(3)[2] == R"(change erase:a="yes" refuse:b="no")");
}

TEST_CASE("a typed topic takes only its type, and names the field that does not fit") {
  EVERY_WAY;
  CHECK(code_of(way.il.create_topic("Typed", {.type = {"rail.Trip"}})) == Code::invalid);
  register_trip(way.il).value();
  CHECK(code_of(way.il.create_topic("Typed", {.key_field = "stops", .type = {"rail.Trip"}})) ==
        Code::invalid);
  way.il.create_topic("Typed", {.key_field = "id", .type = {"rail.Trip"}}).value();
  way.il.put("Typed", "", R"({"id": "ICE", "delay": 3})").value();
  CHECK(way.il.get("Typed", "ICE").value()->value ==
        (way.name.starts_with("REST") ? R"({"id":"ICE","delay":3,"stops":[],"note":""})" : "\n\3ICE\x10\3"));
  CHECK(way.il.put("Typed", "a", R"({"delay": "late"})").error().pointer == "/delay");
  CHECK(way.il.put("Typed", "a", R"({"dealy": 1})").error().pointer == "/dealy");
  CHECK(way.il.put("Typed", "a", R"({"stops": [{}, {"station": []}]})")
            .error()
            .pointer.starts_with("/stops/1"));
  CHECK(way.il.put("Typed", "a", R"({"id": "b"})").error().pointer == "/id");
  CHECK(code_of(way.il.put("Typed", "a", "[]")) == Code::invalid);
  CHECK(code_of(way.il.put("Typed", "a", "7")) == Code::invalid);
}

TEST_CASE("a type changes only in ways that keep the stored values readable") {
  EVERY_WAY;
  register_trip(way.il).value();
  way.il.create_topic("Typed", {.type = {"rail.Trip"}}).value();
  way.il.put("Typed", "ICE", R"({"delay": 3, "stops": [{"station": "Ulm"}]})").value();
  for (const auto& [from, to, field] : std::vector<std::array<std::string, 3>>{
           {"int32 delay", "sint32 delay", "/delay"},
           {"int32 delay = 2;", "", "/delay"},
           {"int32 delay = 2", "int32 other = 2; int32 delay = 9", "/delay"},
           {"repeated Stop", "Stop", "/stops"},
           {"string station", "bytes station", "/stops/station"},
           {"message Trip", "message Journey", "rail.Trip"}}) {
    const auto changed = register_trip(way.il, from, to);
    CHECK(code_of(changed) == Code::conflict);
    CHECK_THAT(changed.error().message, Catch::Contains(field));
  }
  CHECK(code_of(way.il.erase("internalTypes", "trip.proto")) == Code::conflict);
  CHECK(code_of(way.il.create_topic("Typed")) == Code::conflict);
  CHECK(code_of(way.il.create_topic("Typed", {.type = {"rail.Stop"}})) == Code::conflict);
  CHECK_THAT(register_trip(way.il, "= 2", "= two").error().message, Catch::Contains("line 2"));
  CHECK(register_trip(way.il, "string note = 4;", "bool late = 5;"));
  CHECK(register_trip(way.il, "int32 delay", "int64 minutes"));
}

TEST_CASE("a principal reads and writes what its patterns cover, and no more") {
  EVERY_WAY;
  way.il.create_topic("Secret").value();
  Il vendor = way.connect("vendor", {"trip*", "Own*"}, {"Own*"});
  CHECK(vendor.list("Trips"));
  CHECK(code_of(vendor.put("Trips", "a", "1")) == Code::forbidden);
  for (const char* topic : {"Secret", "Missing", "internalTokens", "AFAudit"}) {
    CHECK(code_of(vendor.list(topic)) == Code::forbidden);
    CHECK(code_of(vendor.get(topic, "a")) == Code::forbidden);
    CHECK(code_of(vendor.put(topic, "a", "1")) == Code::forbidden);
    CHECK(code_of(vendor.get("internalTopics", topic)) == Code::forbidden);
    CHECK(code_of(vendor.commit(Transaction{}.require(topic, "a", Condition::absent))) == Code::forbidden);
    CHECK(code_of(vendor.commit(Transaction{}.require("internalTopics", topic, Condition::absent))) ==
          Code::forbidden);
    CHECK(Watched(vendor, {{topic}}).lines.await(1) == Lines{error_line(Code::forbidden)});
  }
  CHECK(code_of(vendor.create_topic("Other")) == Code::forbidden);
  vendor.create_topic("OwnData").value();
  CHECK(keys_of(vendor.list("internalTopics")) == Lines{"OwnData", "Trips"});
}

TEST_CASE("a star covers the framework's topics only after their prefix") {
  EVERY_WAY;
  way.il.create_topic("Affairs").value();
  Il wide = way.connect("wide", {"*", "a*", "*audit"}, {"*", "internal*"});
  CHECK(keys_of(wide.list("internalTopics")) == Lines{"Affairs", "Trips"});
  CHECK(code_of(wide.list("AFAudit")) == Code::forbidden);
  CHECK(code_of(wide.erase("internalTokens", "wide")) == Code::forbidden);
  CHECK(way.connect("auditor", {"AF*"}, {}).list("AFAudit"));
}

TEST_CASE("only its creator or an admin changes or removes a topic or a type") {
  EVERY_WAY;
  Il first = way.connect("first", {}, {"*"});
  Il second = way.connect("second", {}, {"*"});
  first.create_topic("Shared").value();
  register_trip(first).value();
  CHECK(second.create_topic("Shared"));
  CHECK(register_trip(second));
  CHECK(second.put("Shared", "a", "1"));
  CHECK(code_of(second.create_topic("Shared", {.key_field = "id"})) == Code::forbidden);
  CHECK(code_of(second.put("internalTopics", "Shared", R"({"owner": "second"})")) == Code::forbidden);
  CHECK(code_of(second.remove_topic("Shared")) == Code::forbidden);
  CHECK(code_of(second.remove_topic("Trips")) == Code::forbidden);
  CHECK(code_of(register_trip(second, "delay", "lateness")) == Code::forbidden);
  CHECK(code_of(second.erase("internalTypes", "trip.proto")) == Code::forbidden);
  way.il.create_topic("Shared", {.key_field = "id"}).value();
  CHECK(first.remove_topic("Shared"));
}

}  // namespace af::test
