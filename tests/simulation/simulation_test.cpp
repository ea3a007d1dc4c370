#include "fakes/simulation.hpp"

#include <spdlog/spdlog.h>

#include <catch2/catch.hpp>

#include "base/files.hpp"

namespace af::test {

TEST_CASE("Careful and Truthful hold at each step, Convergent and Quiet at the end") {
  // AF_SEED=N replays one seed with its log, and AF_SEEDS=N runs more of them.
  const std::string only = environment("AF_SEED");
  spdlog::set_level(only.empty() ? spdlog::level::off : spdlog::level::info);
  const unsigned first = only.empty() ? 1 : std::stoul(only);
  const unsigned last = only.empty() ? std::stoul(environment("AF_SEEDS", "400")) : first;
  std::map<std::string, int> counts;
  for (unsigned seed = first; seed <= last; ++seed) {
    CAPTURE(seed);
    const Simulated run = simulate(seed);
    CAPTURE(run.violations);
    CHECK(run.violations.empty());
    for (const auto& [what, count] : run.counts) counts[what] += count;
  }
  for (const std::string what : {"dropped event", "write that fails yet commits",
                                 "late commit",   "stale version",
                                 "lost reply",    "lost reply to a write",
                                 "slow reply",    "restart",
                                 "by hand",       "node loss",
                                 "engine away",   "full disk",
                                 "Waiting",       "Pending",
                                 "Updating",      "Running",
                                 "Completed",     "Stopped",
                                 "Degraded",      "Failed",
                                 "RolledBack",    "Removing",
                                 "Unknown"}) {
    CAPTURE(what);
    CHECK((!only.empty() || counts[what] >= 10));
  }
}

TEST_CASE("a seed always gives the same run") {
  spdlog::set_level(spdlog::level::off);
  CHECK(simulate(5).counts == simulate(5).counts);
}

}  // namespace af::test
