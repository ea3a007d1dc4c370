#pragma once

#include "reconcile/view.hpp"

// Whose a service is, and whether it may go. This is where the guarantee Careful is kept.
namespace af::reconcile {

/// What the service of this name in the swarm is to us.
enum class Standing {
  absent,
  ours,
  foreign,
  /// Ours, and made before its key was deleted.
  doomed,
  /// Ours, but written from a later desired state than this IL has: the IL has gone back in time.
  ahead,
};

Standing standing_of(const View& view, const Record& record);

/// Notes the service that the key manages, adopts one if the spec says so, and names in the tombstone the
/// one to remove.
void settle_ownership(const View& view, Record& record);

/// The tasks of the removed service that may still have a container.
std::vector<const swarm::Task*> remains_of(const View& view, const Record& record);

/// Deleted services that depended on this one, and have to be gone first.
std::vector<std::string> stopping_dependents(const View& view, const Record& record);

}  // namespace af::reconcile
