#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "base/loop.hpp"

namespace af::scenario {

/// Their numbers are the exit codes.
enum class Verdict { pass, fail, nogo };

inline const char* name_of(Verdict verdict) {
  return std::array{"PASS", "FAIL", "NOGO"}.at(static_cast<std::size_t>(verdict));
}

/// Why a run did not pass. Steps throw it.
struct Finding {
  Verdict verdict = Verdict::fail;
  std::string message;
  std::string expected;
  std::string actual;
  std::string place;
  std::string actor;
};

/// One column of the sequence diagram.
struct Lane {
  /// Such as `actor`, `topic`, `program` or `service`. Each kind has names of its own.
  std::string kind;
  std::string name;
};

inline Lane topic_lane(std::string name) {
  return {"topic", std::move(name)};
}

/// One line of the sequence diagram.
struct Arrow {
  enum class Kind { call, answer, failure };
  Lane from;
  Lane to;
  std::string label;
  Kind kind = Kind::call;
  /// Since the run began.
  Duration time{};
};

/// What came of one scenario, over all its runs.
struct Outcome {
  std::string name;
  std::string file;
  Finding finding{Verdict::pass};
  Time began;
  Duration took{};
  std::size_t runs = 0;
  std::size_t planned_runs = 0;
  /// Which case and order it was that failed, and the command for that run alone.
  std::string culprit;
  std::string replay;
  /// Figures of loops, and warnings.
  std::vector<std::string> notes;
  /// The last lines of each service and program, after a failure.
  std::map<std::string, std::vector<std::string>> logs;
  /// Of the last run, which is the one that failed if one did.
  std::vector<Arrow> arrows;
  std::size_t arrows_left_out = 0;

  Verdict verdict() const { return finding.verdict; }
};

}  // namespace af::scenario
