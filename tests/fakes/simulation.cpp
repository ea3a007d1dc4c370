#include "fakes/simulation.hpp"

#include <fmt/format.h>

#include <random>

#include "fakes/checker.hpp"
#include "fakes/fake_engine.hpp"
#include "fakes/memory_storage.hpp"
#include "il/store.hpp"
#include "reconcile/hooks.hpp"
#include "reconcile/reconciler.hpp"

namespace af::test {
namespace {

using namespace std::chrono_literals;

/// All of afd that a kill takes with it.
struct Process {
  Process(Loop& loop, il::Storage& storage, net::Http& http)
      : store(loop, storage, reconcile::rules()),
        system(store.connect({"reconciler", il::Role::system})),
        user(store.connect({"user", il::Role::admin})),
        catalog(*system),
        engine(http, [](const std::string&, const auto& done) { done(""); }),
        reconciler(loop, *system, catalog, engine,
                   {.observer = {.quick_poll = 200ms, .resync = 5s}, .parallel_calls = 2}, [] {}) {}

  il::Store store;
  std::unique_ptr<Client> system;
  std::unique_ptr<Client> user;
  reconcile::Catalog catalog;
  swarm::Engine engine;
  reconcile::Reconciler reconciler;
  Handle watch;
};

class World {
 public:
  explicit World(unsigned seed) : random_(seed) {
    engine_.happens = [this](const std::string& fault) {
      static const std::map<std::string, unsigned> one_in = {
          {"dropped event", 5}, {"write that fails yet commits", 8}, {"late commit", 2},
          {"stale version", 6}, {"lost reply to a write", 8},        {"lost reply", 60},
          {"slow reply", 60}};
      return stormy_ && pick(one_in.at(fault)) == 0 && ++result_.counts[fault] > 0;
    };
    engine_.before_write = [this](const net::HttpMessage& request) {
      ++writes_;
      checker_.note_write(request);
    };
    swarm_.handle({"POST",
                   "/v1.41/services/create",
                   0,
                   {},
                   R"({"Name":"theirs","TaskTemplate":{"ContainerSpec":{"Image":"x"}}})"});
    restart();
  }

  Simulated run() {
    for (int step = 0; step < 40; ++step) {
      pick(2) == 0 ? use() : disturb();
      pass(pick(3) == 0 ? 1ms * pick(12) : 100ms * pick(12));
    }
    stormy_ = false;
    engine_.set_up(true);
    for (const std::string node : {"node1", "node2", "node3"}) swarm_.set_node_up(node, true);
    // By then a late commit has landed, and a dropped event has been made up for.
    pass(8s);
    for (int second = 0; second < 60 && !checker_.unsettled().empty(); ++second) pass(1s);
    result_.violations = checker_.violations();
    if (const std::string open = checker_.unsettled(); !open.empty()) result_.violations.push_back(open);

    const int writes = writes_;
    restart();
    pass(6s);
    if (writes_ != writes) result_.violations.emplace_back("Quiet: the engine was written to at rest");
    return result_;
  }

 private:
  unsigned pick(unsigned count) { return random_() % count; }

  void pass(Duration span) {
    for (; span > Duration{}; span -= 100ms) {
      loop_.run_for(std::min<Duration>(span, 100ms));
      checker_.note_truth();
    }
  }

  void restart() {
    process_ = nullptr;
    process_ = std::make_unique<Process>(loop_, storage_, engine_);
    // It resumes, so that it also sees a write that was stored just before the kill.
    process_->watch = process_->user->watch(
        {{"AFDesiredStates", "AFCurrentStates"}, "", cursor_}, [this](const Result<Update>& update) {
          cursor_ = update->cursor;
          checker_.note_update(*update);
          for (const Event& event : update->events) {
            if (event.topic == "AFCurrentStates") {
              ++result_.counts[text_of(dig(checker_.state(event.entry->key), "State"))];
            }
          }
        });
  }

  Json new_spec(const std::string& name) {
    Json spec = {{"Name", name},
                 {"ContainerSpec", {{"Image", "app"}, {"Env", {fmt::format("V={}", ++versions_), "A=1"}}}}};
    if (name == "job") {
      spec["Mode"]["ReplicatedJob"] = Json::object();
      spec["ContainerSpec"]["Args"] = {"true"};
    } else {
      spec["UpdateConfig"]["Monitor"] = "1s";
      spec["Mode"]["Replicated"]["Replicas"] = name == "db" ? 1 : pick(4);
    }
    if (name == "db") {
      spec["ContainerSpec"]["Mounts"] = Json::array({{{"Source", "data"}, {"Target", "/data"}}});
    }
    if (name == "app") spec["DependsOn"] = {pick(2) == 0 ? "job" : "db"};
    if (pick(6) == 0) spec["ContainerSpec"]["Args"] = {"false"};
    if (pick(12) == 0) spec["ContainerSpec"]["Image"] = "missing";
    return spec;
  }

  std::string any_name() { return std::array{"web", "web", "app", "db", "job", "theirs"}.at(pick(6)); }

  void use() {
    const std::string name = any_name();
    Json& spec = specs_[name];
    Transaction transaction;
    const unsigned choice = spec.is_null() ? 0 : pick(6);
    if (choice < 2) spec = new_spec(name);
    if (choice == 2 && (name == "web" || name == "app")) spec["Mode"]["Replicated"]["Replicas"] = pick(4);
    if (choice == 3) spec["Labels"]["n"] = pick(100);
    if (choice == 4) std::swap(spec["ContainerSpec"]["Env"][0], spec["ContainerSpec"]["Env"][1]);
    choice == 5 ? transaction.erase("AFDesiredStates", name)
                : transaction.put("AFDesiredStates", name, dump(spec));
    process_->user->commit(std::move(transaction), [](const auto&) {});
  }

  void edit_by_hand() {
    const std::string name = any_name();
    const FakeSwarm::Service* service = swarm_.find(name);
    if (service == nullptr || name == "theirs" || name == "job") return;
    Json spec = service->spec;
    const unsigned choice = pick(3);
    if (choice == 0) spec["Mode"]["Replicated"]["Replicas"] = pick(5);
    if (choice == 1) spec["TaskTemplate"]["ContainerSpec"]["Env"] = {"V=hand"};
    const std::string path = "/v1.41/services/" + service->id;
    swarm_.handle(
        choice == 2
            ? net::HttpMessage{"DELETE", path}
            : net::HttpMessage{
                  "POST", fmt::format("{}/update?version={}", path, service->version), 0, {}, dump(spec)});
  }

  void disturb() {
    const std::string what = std::array{"restart",     "restart",   "by hand", "by hand", "node loss",
                                        "engine away", "full disk", "mend",    "mend"}
                                 .at(pick(9));
    ++result_.counts[what];
    if (what == "restart") restart();
    if (what == "by hand") edit_by_hand();
    if (what == "node loss") swarm_.set_node_up(pick(2) == 0 ? "node2" : "node3", false);
    if (what == "full disk") storage_.next_error = Error{Code::storage_full, "full"};
    engine_.set_up(what != "engine away");
    if (what == "mend") swarm_.set_node_up(pick(2) == 0 ? "node2" : "node3", true);
  }

  std::mt19937 random_;
  ManualLoop loop_;
  MemoryStorage storage_{loop_};
  FakeSwarm swarm_{loop_};
  FakeEngine engine_{loop_, swarm_};
  Checker checker_{loop_, swarm_};
  std::unique_ptr<Process> process_;
  std::optional<Cursor> cursor_;
  std::map<std::string, Json> specs_;
  int versions_ = 0;
  int writes_ = 0;
  bool stormy_ = true;
  Simulated result_;
};

}  // namespace

Simulated simulate(unsigned seed) {
  return World(seed).run();
}

}  // namespace af::test
