#include <catch2/catch.hpp>
#include <random>
#include <thread>

#include "af/sandbox.hpp"
#include "base/text.hpp"
#include "sandbox/manager.hpp"
#include "support/rig.hpp"

namespace af::sandbox {
namespace {

using namespace std::chrono_literals;
using test::Backend;

struct SandboxRig {
  SandboxRig(Backend backend, int replicas) : rig(backend) {
    for (int i = 0; i < replicas; ++i) {
      managers.emplace_back(rig.admin(), Settings{{{"OnPP"}}},
                            [this](const std::string& why) { endings.add(why); });
      test::wait_until([&] { return managers.back().is_serving(); });
    }
  }

  Json ask(const std::string& topic, const Json& request) {
    return json_of(il.request(topic, dump(request), 1min).value().value);
  }
  Json manage(const std::string& command, const std::string& id, const Json& info = Json::object()) {
    return ask("SBMgmtCommandsOnPP", {{"sandboxId", id}, {"command", command}, {"createInfo", info}});
  }
  model::Objects state(const std::string& id) const {
    return SandboxView::open(il, "OnPP", id).value().state().objects;
  }

  test::Rig rig;
  Il il = rig.admin();
  test::Inbox<std::string> endings;
  std::deque<Manager> managers;
};

/// The rules of design, worked out the slow way: it keeps every step, and replays them for each question.
class Oracle {
 public:
  /// Gives the status of the reply.
  std::string take(const Json& request, const std::string& writer) {
    const std::size_t seen = request["nextChangeSetId"];
    if (request.contains("undo")) {
      if (seen < touched_.size()) return "CONFLICT";
      if (request["undo"] > change_sets.size()) return "REJECTED";
      Json& touched = touched_.emplace_back(Json::array());
      for (int i = 0; i < request["undo"]; ++i, change_sets.pop_back()) {
        for (const Json& command : change_sets.back()["commands"]) touched.push_back(command);
      }
      last_author_.clear();
      return "OK";
    }
    const Json& commands = request["cs"]["commands"];
    for (std::size_t id = seen; id < touched_.size(); ++id) {
      if (any_pair(commands, touched_[id], collide)) return "CONFLICT";
    }
    const std::string author = writer + dump(request["cs"]["sender"]);
    const auto is_overwritten = [&](const Json& old) {
      return any_pair(Json::array({old}), commands, have_one_target);
    };
    if (std::exchange(last_author_, author) == author &&
        std::ranges::all_of(change_sets.back()["commands"], is_overwritten)) {
      change_sets.pop_back();
    }
    change_sets.push_back(request["cs"]);
    touched_.push_back(commands);
    return "OK";
  }

  std::size_t next() const { return touched_.size(); }

  model::Objects on(model::Objects objects) const {
    for (const Json& change_set : change_sets) {
      for (const Json& command : change_set["commands"]) {
        if (dig(command, "op") == "delete") {
          std::erase_if(objects,
                        [&](const auto& object) { return is_within(object.first, command["objectRef"]); });
        } else if (auto& attributes = objects[command["objectRef"]]; command.contains("value")) {
          attributes[dump(command["attributeId"])] = dump(command["value"]);
        }
      }
    }
    return objects;
  }

  std::vector<Json> change_sets;

 private:
  static bool is_within(const std::string& object, const std::string& top) {
    return object == top || object.starts_with(top + "/");
  }
  static bool have_one_target(const Json& a, const Json& b) {
    return a["objectRef"] == b["objectRef"] && dig(a, "op") == dig(b, "op") &&
           dig(a, "attributeId") == dig(b, "attributeId");
  }
  static bool collide(const Json& a, const Json& b) {
    return have_one_target(a, b) || (dig(a, "op") == "delete" && is_within(b["objectRef"], a["objectRef"])) ||
           (dig(b, "op") == "delete" && is_within(a["objectRef"], b["objectRef"]));
  }
  static bool any_pair(const Json& left, const Json& right, bool (*holds)(const Json&, const Json&)) {
    return std::ranges::any_of(left, [&](const Json& a) {
      return std::ranges::any_of(right, [&](const Json& b) { return holds(a, b); });
    });
  }

  /// By id.
  std::vector<Json> touched_;
  std::string last_author_;
};

Json random_request(std::minstd_rand& random, std::size_t seen) {
  if (random() % 10 == 0) return {{"nextChangeSetId", seen}, {"undo", 1 + random() % 2}};
  Json commands = Json::array();
  do {
    std::string object;
    do {
      // "a-" sorts between "a" and what is beneath it.
      object += std::array{"/a", "/a-", "/b", "/c"}.at(random() % 4);
    } while (random() % 3 != 0 && object.size() < 6);
    const auto kind = random() % 20;
    commands.push_back(
        kind < 2 ? Json{{"objectRef", object}, {"op", kind == 0 ? "delete" : "create"}}
                 : Json{{"objectRef", object}, {"attributeId", random() % 2}, {"value", random() % 1000}});
  } while (random() % 3 == 0);
  return {{"nextChangeSetId", seen}, {"cs", {{"sender", random() % 2}, {"commands", commands}}}};
}

Json setting(std::size_t seen, const std::string& object, const Json& value) {
  const Json command = {{"objectRef", object}, {"attributeId", 1}, {"value", value}};
  return {{"nextChangeSetId", seen}, {"cs", {{"sender", object}, {"commands", Json::array({command})}}}};
}

}  // namespace

TEST_CASE("Table 9.6: three clients change and undo at random, and the result is accepted and removed") {
  const auto [backend, replicas, persisted] =
      GENERATE(table<Backend, int, bool>({{Backend::in_process, 1, true},
                                          {Backend::in_process, 2, false},
                                          {Backend::remote, 1, false},
                                          {Backend::remote, 2, true},
                                          {Backend::cluster, 2, true}}));
  SandboxRig world(backend, replicas);
  REQUIRE(world.ask("SBRequestsOnPP", setting(0, "/a/b", "of the root"))["status"] == "OK");
  const model::Objects basis = world.state("OnPP");
  const std::size_t topics_before = world.il.list("internalTopics").value().entries.size();
  REQUIRE(world.manage("CREATE_EMPTY_SANDBOX", "Paul", {{"persisted", persisted}})["status"] == "OK");
  CHECK(world.il.list("internalTopics").value().entries.size() == topics_before + 3);
  const SandboxView live = SandboxView::open(world.il, "OnPP", "Paul").value();
  test::Inbox<Event> traffic;
  const Handle watch = world.il.watch({{"SBRequestsOnPPPaul"}}, [&](const Result<Update>& update) {
    for (const Event& event : update.value().events) traffic.add(event);
  });
  world.il.list("SBRequestsOnPPPaul").value();

  // Enough for some change sets to be folded into the snapshot.
  constexpr std::size_t each = 900;
  {
    std::vector<std::jthread> clients;
    for (const unsigned seed : {1U, 2U, 3U}) {
      clients.emplace_back(
          [seed, il = world.rig.connect("client" + std::to_string(seed), {}, {"SBRequests*"})]() mutable {
            std::minstd_rand random(seed);
            for (std::size_t i = 0, seen = 0; i < each; ++i) {
              const Reply reply =
                  il.request("SBRequestsOnPPPaul", dump(random_request(random, seen)), 1min).value();
              if (random() % 8 != 0) seen = json_of(reply.value)["nextChangeSetId"];
            }
          });
    }
  }

  Oracle oracle;
  std::deque<EntryPtr> written;
  std::map<std::string, int> statuses;
  for (const Event& event : traffic.await(6 * each)) {
    if (event.kind == Event::Kind::put) {
      written.push_back(event.entry);
      continue;
    }
    INFO(written.front()->value);
    REQUIRE(event.entry->key == written.front()->key);
    const Json reply = json_of(event.entry->value);
    REQUIRE(reply["status"] == oracle.take(json_of(written.front()->value), written.front()->writer));
    REQUIRE(reply["nextChangeSetId"] == oracle.next());
    ++statuses[reply["status"]];
    written.pop_front();
  }
  CHECK(statuses["CONFLICT"] > 100);
  std::vector<Json> stored;
  const Listing change_sets = world.il.list("SBChangeSetsOnPPPaul").value();
  stored.reserve(change_sets.entries.size());
  for (const EntryPtr& entry : change_sets.entries) stored.push_back(json_of(entry->value));
  CHECK(stored == oracle.change_sets);
  CHECK_FALSE(world.il.list(persisted ? "SBSnapshotsOnPP" : "SBScratchOnPP", {"snapshot/paul/"})
                  .value()
                  .entries.empty());
  const model::Objects expected = oracle.on(basis);
  live.wait_until([&] { return live.next_change_set_id() == oracle.next(); }, 1min).value();
  CHECK(live.state().objects == expected);
  CHECK(world.state("Paul") == expected);
  for (const auto& [object, attributes] : expected) {
    for (const std::string attribute : {"0", "1"}) {
      CHECK(live.get(object, attribute).value_or("") ==
            (attributes.contains(attribute) ? attributes.at(attribute) : ""));
    }
  }

  CHECK(world.state("") == basis);
  REQUIRE(world.ask("SBRequestsOnPPPaul", {{"nextChangeSetId", oracle.next()}, {"accept", true}})["status"] ==
          "OK");
  CHECK(world.state("") == expected);
  CHECK(world.il.list("SBChangeSetsOnPP").value().entries.size() == 2);
  live.wait_until([&] { return live.changes().empty(); }, 1min).value();
  CHECK(live.state().objects == expected);

  REQUIRE(world.manage("REMOVE_SANDBOX", "Paul")["status"] == "OK");
  CHECK(world.il.list("internalTopics").value().entries.size() == topics_before);
  CHECK(test::code_of(live.wait_until([] { return false; }, 1min)) == Code::not_found);
  test::wait_until([&] {
    const Listing left = world.il.list(persisted ? "SBSnapshotsOnPP" : "SBScratchOnPP").value();
    return std::ranges::none_of(left.entries,
                                [](const EntryPtr& entry) { return contains(entry->key, "paul"); });
  });
  CHECK(world.endings.size() == 0);
}

TEST_CASE("a model far larger than a value is folded, accepted, and taken back as one step") {
  SandboxRig world(Backend::in_process, 1);
  world.manage("CREATE_EMPTY_SANDBOX", "Big");
  constexpr std::size_t count = 2500;
  for (std::size_t i = 0; i < count - 1; ++i) {
    world.il.put("SBRequestsOnPPBig", std::to_string(i),
                 dump(setting(0, "/trips/" + std::to_string(i), std::string(2000, 'x'))), {});
  }
  REQUIRE(world.ask("SBRequestsOnPPBig", setting(0, "/last", 1))["nextChangeSetId"] == count);
  CHECK(world.ask("SBRequestsOnPPBig", {{"nextChangeSetId", count}, {"undo", 1001}})["status"] == "REJECTED");
  CHECK(world.ask("SBRequestsOnPPBig", setting(0, "/trips/0", 1))["targets"] == Json::array({"/trips/0#1"}));
  REQUIRE(world.manage("ACCEPT_SANDBOX", "Big")["status"] == "OK");
  CHECK(world.state("").size() == count);
  const std::size_t parts = world.il.list("SBChangeSetsOnPP").value().entries.size();
  CHECK(parts > 5);
  REQUIRE(world.ask("SBRequestsOnPP", {{"nextChangeSetId", parts}, {"undo", 1}})["status"] == "OK");
  CHECK(world.state("Big").empty());
}

TEST_CASE("a view that opens while a sandbox changes shows only states that it has had") {
  SandboxRig world(Backend::remote, 1);
  std::jthread writer([il = world.rig.admin()](const std::stop_token& stop) mutable {
    for (std::size_t i = 0; !stop.stop_requested(); ++i) {
      Json request = setting(i, "/a", i);
      request["cs"]["commands"].push_back({{"objectRef", "/b"}, {"attributeId", 1}, {"value", i}});
      il.request("SBRequestsOnPP", dump(request), 1min).value();
    }
  });
  for (std::uint64_t next = 0; next < 500;) {
    SandboxView::State state = SandboxView::open(world.il, "OnPP").value().state();
    next = state.next_change_set_id;
    REQUIRE(state.objects["/a"]["1"] == (next == 0 ? "" : std::to_string(next - 1)));
    REQUIRE(state.objects["/b"]["1"] == state.objects["/a"]["1"]);
  }
}

TEST_CASE("a stray list hides no sandbox from its manager") {
  const auto [list, key] = GENERATE(table<std::string, std::string>(
      {{"SBMgmtListOnPPAdam", "any"}, {"SBMgmtListOnPPA", "dam"}, {"SBMgmtListOn", "PPAdam"}}));
  SandboxRig world(Backend::in_process, 1);
  world.manage("CREATE_EMPTY_SANDBOX", "Adam");
  world.il.put("internalTopics", list, "{}").value();
  world.il.put(list, key, "{}").value();
  CHECK(world.ask("SBRequestsOnPPAdam", setting(0, "/a", 1))["status"] == "OK");
  CHECK(world.state("Adam").size() == 1);
}

TEST_CASE("a newer format is refused untouched") {
  const auto [store, head] = GENERATE(table<std::string, std::string>(
      {{"SBSnapshotsOnPP", "head/"}, {"SBSnapshotsOnPP", "head/kept"}, {"SBScratchOnPP", "head/passing"}}));
  SandboxRig world(Backend::in_process, 1);
  world.ask("SBRequestsOnPP", setting(0, "/a", 1));
  world.manage("CREATE_EMPTY_SANDBOX", "kept");
  world.manage("CREATE_EMPTY_SANDBOX", "passing", {{"persisted", false}, {"basisSandbox", "kept"}});
  world.managers.clear();
  CHECK(json_of(world.il.get(store, head).value()->value)["format"] == 1);
  world.il.put(store, head, R"({"format":2})").value();
  // A manager of this format would make the topic again.
  world.il.erase("internalTopics", "SBRightsOnPP").value();
  const auto cursor = [&] { return world.il.list("internalTopics").value().cursor; };
  const Cursor before = cursor();

  world.managers.emplace_back(world.rig.admin(), Settings{{{"OnPP"}}},
                              [&](const std::string& why) { world.endings.add(why); });
  CHECK(contains(world.endings.await(1).at(0), "newer format"));
  CHECK(cursor() == before);
  CHECK(test::code_of(SandboxView::open(world.il, "OnPP", "passing")) == Code::conflict);
}

TEST_CASE("a cancel collides with what it dropped, for whoever has not seen it") {
  SandboxRig world(Backend::in_process, 1);
  world.manage("CREATE_EMPTY_SANDBOX", "S");
  world.ask("SBRequestsOnPPS", setting(0, "/a", 1));
  CHECK(world.manage("CANCEL_SANDBOX", "S")["nextChangeSetId"] == 2);
  CHECK(world.state("S").empty());
  CHECK(world.ask("SBRequestsOnPPS", setting(1, "/a", 2))["status"] == "CONFLICT");
  CHECK(world.ask("SBRequestsOnPPS", setting(1, "/b", 2))["status"] == "OK");
  CHECK(world.ask("SBRequestsOnPPS", setting(2, "/a", 2))["status"] == "OK");
}

}  // namespace af::sandbox
