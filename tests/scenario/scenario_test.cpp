#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <fstream>
#include <set>

#include "base/files.hpp"
#include "scenario/grammar.hpp"
#include "scenario/match.hpp"
#include "scenario/orders.hpp"
#include "scenario/read.hpp"
#include "scenario/reports.hpp"
#include "scenario/runner.hpp"
#include "scenario/timing.hpp"
#include "scenario/variables.hpp"

namespace af::test {
namespace {

using namespace scenario;
using Catch::Contains;

std::string judged(const char* matcher, const char* actual) {
  const Json value = actual != nullptr ? json_of(actual) : Json();
  const auto wrong = mismatch(json_of(matcher), actual != nullptr ? &value : nullptr);
  return wrong ? fmt::format("{}: {} / {}", wrong->pointer, wrong->expected, wrong->actual) : "fits";
}

TEST_CASE("a matcher leaves out members, and says where a value differs") {
  CHECK(judged(R"({"a": {"b": 1}})", R"({"a": {"b": 1.0, "c": 2}, "d": 3})") == "fits");
  CHECK(judged(R"({"a": [{"b": 1}]})", R"({"a": [{"b": "1"}]})") == R"(/a/0/b: 1 / "1")");
  CHECK(judged("[1]", "[1, 2]") == ": [1] / [1,2]");
  CHECK(judged(R"({"a": null})", "{}") == "/a: null / nothing");
  CHECK(judged("{}", nullptr) == ": an object / nothing");
  CHECK(judged(R"({"$$ref": 1})", R"({"$ref": 1})") == "fits");
}

TEST_CASE("each operator has a value that fits and one that does not") {
  const auto [matcher, good, bad] = GENERATE(table<const char*, const char*, const char*>({
      {R"({"$near": 0.2, "$by": 0.1})", "0.30000000000000004", "0.31"},
      {R"({"$min": 1, "$max": 2})", "2", "3"},
      {R"({"$min": 1})", "1", R"("5")"},
      {R"({"$oneOf": [1, {"a": 2}]})", R"({"a": 2, "b": 0})", "2"},
      {R"({"$not": 1})", "2", "1"},
      {R"({"$not": 1})", "null", nullptr},
      {R"({"$exactly": {"a": 1}})", R"({"a": 1})", R"({"a": 1, "b": 2})"},
      {R"({"$like": "ICE-*"})", R"("ICE-42")", R"("an ICE-42")"},
      {R"({"$contains": "CE"})", R"("ICE")", R"("ice")"},
      {R"({"$contains": {"a": 1}})", R"([{"a": 0}, {"a": 1, "b": 2}])", R"([{"a": 0}])"},
      {R"({"$each": {"$min": 1}})", R"({"a": 1, "b": 2})", R"({"a": 1, "b": 0})"},
      {R"({"$each": 1})", "[]", "1"},
      {R"({"$where": {"$min": 2}, "$count": 1})", "[1, 2]", "[2, 3]"},
      {R"({"a": {"$absent": true}})", "{}", R"({"a": null})"},
  }));
  CAPTURE(matcher);
  CHECK(judged(matcher, good) == "fits");
  CHECK(judged(matcher, bad) != "fits");
}

TEST_CASE("a variable keeps its type where it stands alone, and its value is not looked into again") {
  const Json variables = json_of(R"({"n": 5, "o": {"a": "$n"}})");
  CHECK(
      substitute(json_of(R"(["$n", "${n}", "${n}0", "a$n", "$o", "$$n", "5 $", "$1", "${n", {"$n": "$n"}])"),
                 [&](const std::string& name) { return variables.at(name); }) ==
      json_of(R"([5, 5, "50", "a5", {"a": "$n"}, "$n", "5 $", "$1", "${n", {"$n": 5}])"));
}

TEST_CASE("orders are all different, keep each actor's turns, and are sampled by seed above the limit") {
  CHECK(
      orders_of({2, 2}, 100, 1).chosen ==
      std::vector<Order>{{0, 0, 1, 1}, {0, 1, 0, 1}, {0, 1, 1, 0}, {1, 0, 0, 1}, {1, 0, 1, 0}, {1, 1, 0, 0}});
  CHECK(orders_of({2, 2, 2}, 90, 1).chosen.size() == 90);
  const Orders sample = orders_of({3, 3, 3}, 50, 1);
  CHECK(sample.possible == 1680);
  CHECK(std::set(sample.chosen.begin(), sample.chosen.end()).size() == 50);
  for (const Order& order : sample.chosen) {
    CHECK(std::ranges::is_permutation(order, Order{0, 0, 0, 1, 1, 1, 2, 2, 2}));
  }
  CHECK(sample.chosen == orders_of({3, 3, 3}, 50, 1).chosen);
  CHECK(sample.chosen != orders_of({3, 3, 3}, 50, 2).chosen);
}

TEST_CASE("steps that do not interact go with the one before them") {
  const Scenario read = read_scenario("s.yaml", R"(
run:
  - interleave:
      a: [{set: {x: 1}}, {put: T/k, value: 1}, {expect: T/k}, {expect: T/k, capture: {x: ""}}, {delete: T/k, interacts: false}]
)")
                            .value();
  const auto turns = turns_of(read.interleaving()->actors[0]);
  REQUIRE(turns.size() == 2);
  CHECK(turns[0].size() == 3);
  CHECK(turns[1].size() == 2);
  CHECK(parse_order("a, a", read.interleaving()->actors).value() == Order{0, 0});
  CHECK_THAT(parse_order("a", read.interleaving()->actors).error().message, Contains("a 2 times"));
}

TEST_CASE("a fault in a scenario is named with its line") {
  const auto [text, message] = GENERATE(table<const char*, const char*>({
      {"", "s.yaml:1:1: A scenario is a map"},
      {"rnu: []", R"(s.yaml:1:1: A scenario has no key "rnu". Did you mean "run"?)"},
      {"setup: []", "at least one step under run"},
      {"run:\n- expcet: T", R"(s.yaml:2:3: This is no step. Did you mean "expect"?)"},
      {"run:\n- put: T/k", "s.yaml:2:3: The step put needs value."},
      {"run:\n- delete: T/k\n  expect: T/k", "both delete and expect"},
      {"run:\n- expect: T/k\n  witin: 1s", R"(s.yaml:3:3: The step expect has no option "witin")"},
      {"run:\n- expect: T/k\n  within: 5", "s.yaml:3:3: within takes a duration"},
      {"run:\n- expect: T/k\n  value:\n    a: {$mni: 1}", R"(s.yaml:4:9: There is no operator "$mni")"},
      {"run:\n- expect: T/k\n  value: {$near: 1}", "$near and $by go together"},
      {"run:\n- expect: T/$key", R"(s.yaml:2:3: Nothing sets the variable "key")"},
      {"run:\n- {if: {stok: 1}, do: []}", R"(Nothing sets the variable "stok")"},
      {"run:\n- reply: 1", "belongs into the steps of serve"},
      {"run:\n- acquire: till", "whole number in the environment"},
      {"setup:\n- interleave: {a: []}", "directly under run"},
      {"interaction:\n  2.1: {request: T, value: 1}", "s.yaml:2:3: There is no request 2"},
  }));
  const auto read = read_scenario("s.yaml", text);
  CHECK_THAT(read ? "it was read" : read.error().message, Contains(message));
}

TEST_CASE("only what JSON would read as a number is one, and outline numbers sort as numbers") {
  const Scenario read = read_scenario("s.yaml", R"(
interaction:
  1: {request: T, value: [1, "1", 007, 1.5, true, no, "true", null]}
  1.10: {request: T, value: 1}
  1.9: {request: T, value: 1}
run: [play: all]
)")
                            .value();
  CHECK(read.interaction[0].request.parts["value"] ==
        json_of(R"([1, "1", "007", 1.5, true, "no", "true", null])"));
  CHECK(read.interaction[2].number == std::vector{1, 10});
}

TEST_CASE("percentiles are by nearest rank") {
  Samples samples;
  for (int i = 200; i > 0; --i) samples.add(Duration(i));
  CHECK(samples.percentile(50).count() == 100);
  CHECK(samples.percentile(99).count() == 198);
  CHECK(samples.percentile(100).count() == 200);
}

TEST_CASE("users' text stays text in reports and commands") {
  const std::string hostile = "<script>\"&\x1b\xff";
  const Outcome outcome{.name = hostile,
                        .file = hostile,
                        .finding = {Verdict::fail, hostile, hostile, hostile},
                        .logs = {{hostile, {hostile}}},
                        .arrows = {{{"actor", hostile}, topic_lane("T"), hostile}}};
  for (const std::string& report : {junit_report({outcome}), html_report({outcome})}) {
    CHECK_THAT(report, Contains("&#60;script&#62;&#34;&#38;") && !Contains("<script") && !Contains("\x1b") &&
                           !Contains("\xff"));
  }
  CHECK(shell_word("it's $x") == R"('it'\''s $x')");
}

TEST_CASE("specs/scenario.schema.json is what the table says") {
  const std::string path = AF_SOURCE_DIR "/specs/scenario.schema.json";
  const std::string fresh = json_schema().dump(2) + "\n";
  if (!environment("AF_UPDATE_SCHEMA").empty()) std::ofstream(path) << fresh;
  INFO("Run this test with AF_UPDATE_SCHEMA=1 to write the file again.");
  CHECK((read_file(path).value() == fresh));
}

}  // namespace
}  // namespace af::test
