#include <catch2/catch.hpp>

#include "fakes/memory_storage.hpp"
#include "il/store.hpp"
#include "reconcile/attempts.hpp"
#include "reconcile/goal.hpp"
#include "reconcile/hooks.hpp"
#include "reconcile/janitor.hpp"
#include "reconcile/placement.hpp"
#include "reconcile/topics.hpp"

namespace af::reconcile {
namespace {

using namespace std::chrono_literals;

struct HookRig {
  Result<Commit> commit(Transaction transaction) {
    std::optional<Result<Commit>> result;
    client->commit(std::move(transaction), [&](Result<Commit> outcome) { result = std::move(outcome); });
    loop.run_for(10ms);
    return result.value();
  }
  Revision put(const std::string& text) {
    return commit(Transaction{}.put(topic::desired, "", text))->outcomes[0].revision;
  }
  std::size_t count(const char* name) const {
    std::size_t size = 0;
    client->list(name, {}, [&](const Result<Listing>& listing) { size = listing->entries.size(); });
    return size;
  }

  test::ManualLoop loop;
  test::MemoryStorage storage{loop};
  il::Store store{loop, storage, rules()};
  std::unique_ptr<Client> client = store.connect({"test", il::Role::system});
  Catalog catalog{*client};
  const std::string web = R"({"Name":"web","ContainerSpec":{"Image":"x:1","Configs":["conf"]}})";
};

}  // namespace

TEST_CASE_METHOD(HookRig, "Truthful: a desired write and its state are one transaction") {
  const Revision revision = put(web);
  CHECK(std::pair(catalog.dossier("web").status->revision, catalog.dossier("web").status->state) ==
        std::pair(revision, State::accepted));
  const Revision deleted = commit(Transaction{}.erase(topic::desired, "web"))->cursor.revision;
  CHECK(std::pair(catalog.dossier("web").status->revision, catalog.dossier("web").status->state) ==
        std::pair(deleted, State::removing));
  CHECK(catalog.dossier("web").record.tombstone.at.revision == deleted);
}

TEST_CASE_METHOD(HookRig, "an equal spec keeps its revision, and whatever starts a rollout makes a new one") {
  const Revision first = put(web);
  CHECK(put(R"({ "ContainerSpec": {"Configs": ["conf"], "Image": "x:1"}, "Name": "web" })") == first);
  const std::string pin = R"({"Action":"pin","Image":"x:1","Digest":"sha256:)" + std::string(64, 'a') + "\"}";
  Revision last = first;
  for (const Transaction& change : {Transaction{}.put(topic::controls, "web", pin),
                                    Transaction{}.put(topic::configs, "conf", R"({"Text":"a"})"),
                                    Transaction{}.put(topic::controls, "web", R"({"Action":"restart"})")}) {
    REQUIRE(commit(change));
    CHECK(std::exchange(last, put(web)) < catalog.dossier("web").desired->blueprint.revision);
  }
  REQUIRE(commit(
      Transaction{}.put(topic::controls, "web", pin).put(topic::configs, "conf", R"({"Data":"YQ=="})")));
  CHECK(put(web) == last);
}

TEST_CASE_METHOD(HookRig, "a long chain of dependencies is checked without recursion") {
  Transaction chain;
  for (int i = 0; i < 5000; ++i) {
    chain.put(topic::desired, "s" + std::to_string(i),
              R"({"ContainerSpec":{"Image":"x"},"DependsOn":["s)" + std::to_string((i + 1) % 5000) + "\"]}");
  }
  CHECK_THAT(commit(chain).error().message, Catch::Contains("circle"));
  chain.operations.pop_back();
  CHECK(commit(chain));
}

TEST_CASE_METHOD(HookRig, "a removed service is forgotten in time, but not where its volume lies") {
  const Janitor janitor(loop, *client, catalog);
  put(web);
  REQUIRE(commit(
      Transaction{}.put(topic::records, "web", to_text(Record{.homes = {{"data", {"id", "node2"}}}}))));
  REQUIRE(commit(Transaction{}.erase(topic::desired, "web").erase(topic::current, "web")));
  loop.run_for(removed_services_kept - 2h);
  CHECK(count(topic::history) == 2);
  loop.run_for(4h);
  CHECK(count(topic::history) == 0);
  CHECK(to_text(catalog.dossier("web").record) ==
        R"({"homes":{"data":{"hostname":"node2","node_id":"id"}}})");
}

TEST_CASE("Careful: a stamp that cannot be read is later than any other") {
  CHECK(parse_stamp("1799000000000-42") == Stamp{1799000000000, 42});
  CHECK(parse_stamp("") == Stamp{});
  CHECK(parse_stamp(GENERATE("v2:5-1", "5", "1-2-3")) > Stamp{1799000000000, 42});
}

TEST_CASE("format 1 of a record stays as it is") {
  const std::string text =
      R"({"adopted_from":"il","claimed":4,"counted":["t"],"restarts":1,"rollout":{"admitted":true,"from_stable":true,"identity":"i",)"
      R"("progress":1,"reached":true,"restart":2,"retry":3,"revision":4,"setback":{"logs":["l"],"message":"m","reason":"r","task_id":"t"},)"
      R"("since":9,"strikes":{"1":2}},"running_revision":3,"service_id":"s","stable":{"pins":{"configs":{"c":"v"},"digest":"d",)"
      R"("image":"x","secrets":{"s":"id"}},"revision":3,"spec":{"Name":"web"}},"stable_revisions":[3],)"
      R"("tombstone":{"at":{"revision":1,"time":8},"depends_on":["db"],"service_id":"old"}})";
  CHECK(to_text(parse_record(std::make_shared<const Entry>(Entry{"web", text}))) == text);
}

TEST_CASE("constraints are judged as Swarm judges them") {
  const swarm::Node node{.id = "n1",
                         .hostname = "Box",
                         .role = "worker",
                         .availability = "active",
                         .state = "ready",
                         .address = "10.1.2.3",
                         .architecture = "x86_64",
                         .os = "linux",
                         .labels = {{"Zone", "East"}},
                         .engine_labels = {{"e", "1"}}};
  const auto [constraint, holds] = GENERATE(table<std::string, bool>({{"node.hostname==box", true},
                                                                      {"node.labels.Zone==east", true},
                                                                      {"node.labels.zone==east", false},
                                                                      {"node.labels.none!=x", true},
                                                                      {"node.labels.Zone==*", false},
                                                                      {"engine.labels.e==1", true},
                                                                      {"node.unknown!=x", false},
                                                                      {"node.platform.arch==amd64", false},
                                                                      {"node.ip==10.1.0.0/17", true},
                                                                      {"node.ip==10.1.128.0/17", false},
                                                                      {"node.ip!=10.1.2.3", false},
                                                                      {"node.role!=manager", true}}));
  CAPTURE(constraint);
  CHECK(is_eligible(node, {{"Placement", {{"Constraints", {constraint}}}}}) == holds);
  CHECK(is_eligible(
      node,
      Json::parse(
          R"({"Placement":{"Platforms":[{"Architecture":"arm64"},{"Architecture":"amd64","OS":"linux"}]}})")));
}

TEST_CASE("when a wait is over") {
  const auto at = [](Revision revision, State state, bool stable = false) {
    return Status{.revision = revision, .state = state, .stable = stable};
  };
  CHECK(outcome_of({Until::running, 5}, at(5, State::running)) == Outcome::reached);
  CHECK(outcome_of({Until::stable, 5}, at(5, State::running)) == Outcome::open);
  CHECK(outcome_of({Until::stable, 5}, at(5, State::stopped, true)) == Outcome::reached);
  CHECK(outcome_of({Until::stable, 5}, at(4, State::running, true)) == Outcome::open);
  CHECK(outcome_of({Until::stable, 5}, at(4, State::failed)) == Outcome::open);
  CHECK(outcome_of({Until::stable, 5}, at(6, State::running, true)) == Outcome::superseded);
  CHECK(outcome_of({Until::running, 0}, at(6, State::rolled_back)) == Outcome::failed);
  CHECK(outcome_of({Until::running, 0}, std::nullopt) == Outcome::unknown_name);
  CHECK(outcome_of({Until::gone, 5}, at(5, State::removing)) == Outcome::open);
  CHECK(outcome_of({Until::gone, 5}, at(6, State::accepted)) == Outcome::superseded);
}

TEST_CASE("back-off grows to a cap, and only a refusal becomes a failure") {
  const auto kind =
      GENERATE(swarm::Fault::Kind::refused, swarm::Fault::Kind::not_found, swarm::Fault::Kind::no_quorum);
  const swarm::Fault fault{kind, "no"};
  Attempts attempts;
  Notes notes;
  attempts.note(&fault, {}, notes);
  CHECK(std::pair(attempts.pause({}), notes.refusal_reason) == std::pair<Duration, std::string>(50ms, ""));
  for (int i = 0; i < 100; ++i) attempts.note(&fault, Instant(2s), notes);
  CHECK(attempts.pause(Instant(2s)) == 15s);
  CHECK(notes.refusal_reason == (kind == swarm::Fault::Kind::no_quorum ? "" : "EngineRefused"));
}

}  // namespace af::reconcile
