// What the reconciler relies on in an engine. Each case runs on the fake one and, under [engine], on the
// real one at AF_TEST_ENGINE.
#include <catch2/catch.hpp>
#include <set>

#include "base/files.hpp"
#include "fakes/fake_engine.hpp"
#include "fakes/manual_loop.hpp"
#include "net/http_client.hpp"
#include "swarm/docker_host.hpp"
#include "swarm/engine.hpp"

namespace af::swarm {
namespace {

using namespace std::chrono_literals;

struct FakeSide {
  test::ManualLoop loop;
  test::FakeSwarm model{loop};
  test::FakeEngine fake{loop, model};
  net::Http& http() { return fake; }
  void turn() { loop.run_for(10ms); }
};

struct RealSide {
  net::EventLoop loop;
  std::unique_ptr<net::Http> client =
      net::make_http_client(loop, *address_of({environment("AF_TEST_ENGINE")}));
  net::Http& http() const { return *client; }
  void turn() {
    const Handle timer = loop.after(5ms, [this] { loop.stop(); });
    loop.run();
  }
};

class Contract {
 public:
  template <class Side>
  explicit Contract(Side& side)
      : loop_(side.loop),
        turn_([&side] { side.turn(); }),
        engine_(side.http(), [](const std::string&, const auto& done) { done(""); }) {
    REQUIRE(call<std::monostate>([&](auto done) { engine_.connect(done); }));
  }

  void run() {
    names_and_versions();
    what_replaces_tasks();
    failures();
    jobs();
    removal();
  }

 private:
  void until(const std::function<bool()>& condition) {
    for (const Instant deadline = loop_.instant() + 60s; !condition(); turn_()) {
      if (loop_.instant() > deadline) FAIL("the condition never held");
    }
  }

  template <class T>
  Result<T, Fault> call(const std::function<void(Reply<T>)>& start) {
    std::optional<Result<T, Fault>> result;
    start([&](Result<T, Fault> outcome) { result = std::move(outcome); });
    until([&] { return result.has_value(); });
    return *result;
  }

  Result<std::string, Fault> create(const std::string& name, const std::string& container,
                                    const std::string& more = "") {
    const Json body = Json::parse(
        R"({"Name":")" + name +
        R"(","TaskTemplate":{"RestartPolicy":{"Condition":"any","Delay":100000000},"ContainerSpec":)" +
        container + "}" + more + "}");
    return call<std::string>([&](auto done) { engine_.create(spec::Kind::service, body, done); });
  }

  Service inspect(const std::string& id) {
    return parse_service(*call<Json>([&](auto done) { engine_.inspect_service(id, done); }));
  }

  Result<std::monostate, Fault> update(const Service& service, const std::string& patch) {
    Json body = Json::parse(service.spec_text);
    body.merge_patch(Json::parse(patch));
    return call<std::monostate>(
        [&](auto done) { engine_.update_service(service.id, service.version, body, done); });
  }

  void patch(const std::string& id, const std::string& text) {
    until([&] { return static_cast<bool>(update(inspect(id), text)); });
  }

  std::vector<Task> tasks(const std::string& id, const std::function<bool(const Task&)>& wanted) {
    std::vector<Task> found;
    for (const Json& each : *call<Json>([&](auto done) { engine_.list_tasks({}, done); })) {
      if (Task task = parse_task(each); task.service_id == id && wanted(task)) {
        found.push_back(std::move(task));
      }
    }
    return found;
  }

  std::set<std::string> running(const std::string& id, std::size_t count,
                                const std::set<std::string>& but_none_of = {}) {
    std::set<std::string> ids;
    until([&] {
      ids.clear();
      for (const Task& task :
           tasks(id, [](const Task& each) { return each.is_wanted() && each.state == TaskState::running; })) {
        if (!but_none_of.contains(task.id)) ids.insert(task.id);
      }
      return ids.size() == count;
    });
    return ids;
  }

  void names_and_versions() {
    const std::string id = *create("c_names", image + "}", R"(,"UpdateConfig":{})");
    CHECK(create("C_Names", image + "}").error().kind == Fault::Kind::name_taken);
    const Service first = inspect(id);
    CHECK(dig(first.normal, "Mode", "Replicated", "Replicas") == 1);
    CHECK(dig(first.normal, "UpdateConfig") == Json::parse(R"({"Parallelism":0,"FailureAction":"pause"})"));
    REQUIRE(update(first, "{}"));
    CHECK(inspect(id).previous_spec_text == first.spec_text);
    CHECK(update(first, "{}").error().kind == Fault::Kind::stale);
    CHECK(update(inspect(id), R"({"Mode":{"Replicated":null,"Global":{}}})").error().kind ==
          Fault::Kind::refused);
  }

  void what_replaces_tasks() {
    const std::string id = *create("c_tasks", image + R"(,"Env":["A=1","B=2"]})");
    const std::set<std::string> first = running(id, 1);
    const Task task = tasks(id, [](const Task&) { return true; }).at(0);
    CHECK(task.template_id == inspect(id).template_id);
    patch(id, R"({"Labels":{"a":"b"},"TaskTemplate":{"Placement":{"Constraints":["node.id==)" + task.node_id +
                  R"("]}},"Mode":{"Replicated":{"Replicas":2}}})");
    const std::set<std::string> second = running(id, 2);
    CHECK(second.contains(*first.begin()));
    patch(id, R"({"TaskTemplate":{"Placement":{"Constraints":null}},"Mode":{"Replicated":{"Replicas":3}}})");
    const std::set<std::string> more = running(id, 3);
    CHECK(std::ranges::includes(more, second));
    patch(id,
          R"({"Mode":{"Replicated":{"Replicas":2}},"TaskTemplate":{"ContainerSpec":{"Env":["B=2","A=1"]}}})");
    const std::set<std::string> third = running(id, 2, more);
    patch(id, R"({"TaskTemplate":{"Resources":{}}})");
    running(id, 2, third);
    patch(id, R"({"TaskTemplate":{"ContainerSpec":{"Args":["false"]}}})");
    until([&] { return inspect(id).update_state == "paused"; });
  }

  void failures() {
    const auto first = [&](const std::string& id, const std::function<bool(const Task&)>& wanted) {
      std::vector<Task> found;
      until([&] { return !(found = tasks(id, wanted)).empty(); });
      return found[0];
    };
    const auto given_up = [](const Task& task) {
      return task.has_ended() && task.desired == TaskState::shutdown;
    };
    const Task crashed = first(*create("c_crash", image + R"(,"Args":["false"]})"), given_up);
    CHECK(std::tuple(crashed.state, crashed.exit_code, crashed.has_container) ==
          std::tuple(TaskState::failed, 1, true));
    CHECK(crashed.error == "task: non-zero exit (1)");
    const Task rejected = first(*create("c_image", R"({"Image":"lab/missing:1"})"), given_up);
    CHECK(std::tuple(rejected.state, rejected.has_container) == std::tuple(TaskState::rejected, false));
    CHECK(rejected.error == "No such image: lab/missing:1");
    const std::string id = *create("c_place", image + R"(},"Placement":{"Constraints":["node.id==none"]})");
    CHECK(first(id, [](const Task& task) { return task.error.starts_with("no suitable node"); }).state ==
          TaskState::pending);
    CHECK_FALSE(*call<bool>([&](auto done) { engine_.has_image("lab/missing:1", done); }));
    CHECK(*call<bool>([&](auto done) { engine_.has_image("lab/busybox:1", done); }));
    CHECK(call<std::string>([&](auto done) { engine_.resolve_digest("lab/busybox:1", 30s, done); })
              .error()
              .kind == Fault::Kind::refused);
  }

  void jobs() {
    const std::string id =
        *create("c_job", image + R"(,"Args":["true"]})", R"(,"Mode":{"ReplicatedJob":{}})");
    const auto completes = [&] {
      const std::uint64_t iteration = inspect(id).job_iteration;
      until([&] {
        return !tasks(id, [&](const Task& task) {
                  return task.job_iteration == iteration && task.state == TaskState::complete &&
                         task.desired == TaskState::complete;
                }).empty();
      });
      return iteration;
    };
    const std::uint64_t first = completes();
    patch(id, R"({"Labels":{"a":"b"}})");
    CHECK(completes() != first);
  }

  void removal() {
    bool listening = false;
    std::vector<std::string> announced;
    const Handle events = engine_.watch_events(
        [&] { listening = true; }, [&](const EngineEvent& event) { announced.push_back(event.id); },
        [](const auto&) {});
    until([&] { return listening; });
    const std::string id = *create("c_gone", image + "}");
    running(id, 1);
    announced.clear();
    const auto remove = [&] {
      return call<std::monostate>([&](auto done) { engine_.remove(spec::Kind::service, id, done); });
    };
    REQUIRE(remove());
    CHECK(remove().error().kind == Fault::Kind::not_found);
    CHECK(call<Json>([&](auto done) { engine_.list_tasks({id}, done); }).error().kind ==
          Fault::Kind::not_found);
    until([&] { return std::ranges::count(announced, id) > 0; });
    until([&] { return tasks(id, [](const Task&) { return true; }).empty(); });
  }

  static inline const std::string image = R"({"Image":"lab/busybox:1")";
  Loop& loop_;
  std::function<void()> turn_;
  Engine engine_;
};

}  // namespace

TEST_CASE("the fake engine keeps the contract") {
  FakeSide side;
  Contract(side).run();
}

TEST_CASE("the real engine keeps the contract", "[engine]") {
  REQUIRE_FALSE(environment("AF_TEST_ENGINE").empty());
  RealSide side;
  Contract(side).run();
}

}  // namespace af::swarm
