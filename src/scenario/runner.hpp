#pragma once

#include "scenario/outcome.hpp"
#include "scenario/scenario.hpp"
#include "scenario/world.hpp"

namespace af::scenario {

struct RunOptions {
  std::uint64_t seed = 1;
  /// Only this one, as `--order` has it.
  std::string order;
  /// The start of the command for a replay.
  std::string command;
};

/// Runs each case of the matrix in each order, with a set-up and a teardown of its own, until one does not
/// pass.
Outcome run_scenario(const Scenario& scenario, World& world, const RunOptions& options);

/// As one word for a shell.
std::string shell_word(const std::string& text);

}  // namespace af::scenario
