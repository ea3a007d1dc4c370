#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reconcile/catalog.hpp"
#include "swarm/fault.hpp"
#include "swarm/snapshot.hpp"

namespace af::reconcile {

/// A state with its explanation.
struct Verdict {
  State state = State::starting;
  std::string reason;
  std::string message;
};

/// What this process has learnt by its own calls about one revision. Losing it costs a few calls.
struct Notes {
  /// Why the last write did not help.
  std::string trouble;
  /// Set once the engine has said no often enough for that to be its answer.
  std::string refusal_reason;
  /// Of a network, config or secret: the version that those two are about.
  std::string version;
  /// Empty if the image can be had, else why not. Unset until it has been checked.
  std::optional<std::string> image_problem;
  /// The task whose log was read, and its last lines.
  std::string log_of;
  std::vector<std::string> log;
};

/// Everything that a decision about one service is made from.
struct View {
  const std::string& name;
  const Catalog& catalog;
  const swarm::Snapshot& swarm;
  /// If set, `swarm` is out of date.
  const std::optional<swarm::Fault>& engine_fault;
  const Notes& notes;
  /// Why declared networks and configs could not be made, by `ObjectVersion::key` without the version.
  const std::map<std::string, Notes>& object_notes;
  Time now;
  /// When the service's tasks were last known to be as `swarm` has them.
  Instant confirmed_at;
  /// False while nothing has been read since the revision was made. Such a view supports no claim.
  bool fresh = true;

  const Dossier& dossier() const { return catalog.dossier(name); }
  /// The service of this name in the swarm, whoever owns it.
  const swarm::Service* live() const { return swarm.service(name); }
};

}  // namespace af::reconcile
