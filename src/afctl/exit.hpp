#pragma once

#include <string>

namespace af::afctl {

enum class Exit { done = 0, failed = 1, bad_input = 2, timed_out = 3, unreachable = 4 };

/// Thrown to end a command.
struct Stop {
  Exit exit;
  std::string message;
  /// What afd answered, for `-o json`.
  std::string problem;
};

}  // namespace af::afctl
