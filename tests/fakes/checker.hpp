#pragma once

#include <map>
#include <string>
#include <vector>

#include "af/client.hpp"
#include "fakes/fake_swarm.hpp"

namespace af::test {

/// Holds what a reconciler does and says against the swarm's truth. It shares no code with the reconciler:
/// a service's version is its variable `V`.
class Checker {
 public:
  Checker(Loop& loop, FakeSwarm& swarm) : loop_(loop), swarm_(swarm) {}

  /// Truthful. Takes each transaction on the desired and the current states, or a snapshot of them.
  void note_update(const Update& update);
  /// Careful. Takes each write to the engine before it is carried out.
  void note_write(const net::HttpMessage& request);
  /// To be called whenever the swarm may have changed.
  void note_truth();
  /// Convergent. Gives what has not reached its final state, or nothing.
  std::string unsettled();

  const std::vector<std::string>& violations() const { return violations_; }
  const Json& state(const std::string& name) { return services_[name].state; }

 private:
  struct Known {
    Json spec;
    Revision revision = 0;
    Revision deleted_at = 0;
    Json state;
    /// When the swarm last ran exactly this revision.
    std::optional<Instant> true_at;
  };

  bool runs(const std::string& name, const Json& spec);
  void check_state(const std::string& name, const Known& known);

  Loop& loop_;
  FakeSwarm& swarm_;
  std::map<std::string, Known> services_;
  std::vector<std::string> violations_;
};

/// The variable `V` of a container spec.
std::string version_of(const Json& container);

}  // namespace af::test
