#include "fakes/checker.hpp"

#include <catch2/catch.hpp>

#include "fakes/manual_loop.hpp"

namespace af::test {
namespace {

struct CheckerRig {
  ManualLoop loop;
  FakeSwarm swarm{loop};
  Checker checker{loop, swarm};

  void write(const char* topic, const std::string& value, Revision revision) {
    checker.note_update({.events = {{Event::Kind::put, topic,
                                     std::make_shared<const Entry>(Entry{"web", value, revision})}}});
  }
  std::string create(const std::string& labels) {
    swarm.handle({"POST",
                  "/v1.41/services/create",
                  0,
                  {},
                  R"({"Name":"web","Labels":)" + labels +
                      R"(,"TaskTemplate":{"ContainerSpec":{"Image":"x","Env":["V=1"]}}})"});
    return "/v1.41/services/" + swarm.find("web")->id;
  }
  std::string last() const { return checker.violations().empty() ? "" : checker.violations().back(); }
};

}  // namespace

TEST_CASE_METHOD(CheckerRig, "the simulation's checker rejects what it is there for") {
  using Catch::Contains;
  const std::string ours = R"({"af.owner":"il","af.stamp":"1-5"})";
  write("AFDesiredStates", R"({"ContainerSpec":{"Env":["V=2"]}})", 5);
  CHECK_THAT(last(), Contains("another revision"));

  SECTION("the success of another version") {
    create(ours);
    loop.run_for(std::chrono::seconds(5));
    write("AFCurrentStates", R"({"Revision":5,"State":"Running","Stable":true})", 6);
    CHECK_THAT(last(), Contains("does not run"));
    CHECK_THAT(checker.unsettled(), Contains("Convergent"));
  }
  SECTION("the removal of what is desired") {
    checker.note_write({"DELETE", create(ours)});
    CHECK_THAT(last(), Contains("removed though desired"));
  }
  SECTION("a write to a service of others") {
    checker.note_write({"DELETE", create("{}")});
    CHECK_THAT(last(), Contains("not ours"));
  }
  SECTION("a restart for nothing") {
    const std::string path = create(ours);
    checker.note_write({"POST",
                        path + "/update?version=" + std::to_string(swarm.find("web")->version),
                        0,
                        {},
                        R"({"TaskTemplate":{"ContainerSpec":{"Image":"x","Env":["V=1"]},"Resources":{}}})"});
    CHECK_THAT(last(), Contains("restarted for nothing"));
  }
}

}  // namespace af::test
