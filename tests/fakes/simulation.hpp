#pragma once

#include <map>
#include <string>
#include <vector>

namespace af::test {

struct Simulated {
  std::vector<std::string> violations;
  /// How often each fault fired, and each state was published.
  std::map<std::string, int> counts;
};

/// Runs the real IL and the real reconciler against a fake swarm: first with users and faults, then
/// without until all has settled, then at rest over a restart. The same seed gives the same run.
Simulated simulate(unsigned seed);

}  // namespace af::test
