#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/json.hpp"

// A scenario as it was read. docs/scenarios.md explains the format.
namespace af::scenario {

struct Actor;

struct Step {
  std::string verb;
  /// `FILE:LINE:COLUMN`.
  std::string place;
  /// The verb's own value under its name, and the options; all but those that hold steps.
  Json parts;
  /// `do` and `else`.
  std::vector<Step> body;
  std::vector<Step> otherwise;
  std::vector<Actor> actors;
};
using Steps = std::vector<Step>;

struct Actor {
  std::string name;
  Steps steps;
};

/// One request of an outline.
struct Call {
  /// Such as {2, 1}, which is made by whoever serves {2}.
  std::vector<int> number;
  Step request;
};
std::string to_text(const std::vector<int>& number);

struct Scenario {
  std::string name;
  std::string file;
  /// Paths are relative to it.
  std::filesystem::path folder;
  /// The shared variables.
  Json environment = Json::object();
  /// Each variable's values.
  Json matrix = Json::object();
  /// In the outline's order.
  std::vector<Call> interaction;
  Steps setup;
  Steps run;
  Steps assess;
  Steps teardown;

  /// The one step of `run` that has this verb, or null.
  const Step* interleaving() const;
};

}  // namespace af::scenario
