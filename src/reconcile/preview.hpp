#pragma once

#include <string>
#include <vector>

#include "reconcile/view.hpp"
#include "spec/difference.hpp"

// Pure functions behind `afctl diff` and `afctl adopt`.
namespace af::reconcile {

struct Preview {
  std::vector<spec::Difference> fields;
  /// Running tasks would be replaced, or a job would run again.
  bool restarts = false;
  std::string note;
};

/// What it would mean to make `next` the desired state of the view's service. It is compared with the
/// present one or, if there is none, with a service of that name in the swarm.
Preview preview(const View& view, const Desired& next);

/// The spec, in the flat form, that describes a service as it runs.
Json spec_of(const swarm::Snapshot& swarm, const swarm::Service& service);

}  // namespace af::reconcile
