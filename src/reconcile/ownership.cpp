#include "reconcile/ownership.hpp"

#include <algorithm>

#include "reconcile/tally.hpp"

namespace af::reconcile {

Standing standing_of(const View& view, const Record& record) {
  const swarm::Service* live = view.live();
  if (live == nullptr) return Standing::absent;
  const bool is_labelled = live->owner == view.catalog.il_id();
  const bool is_recorded = live->id == record.service_id || live->id == record.tombstone.service_id;
  if (!is_labelled && !(is_recorded && (live->owner.empty() || live->owner == record.adopted_from))) {
    return Standing::foreign;
  }

  const std::optional<Desired>& desired = view.dossier().desired;
  const Stamp written = is_labelled ? parse_stamp(live->stamp) : Stamp{};
  if (live->id == record.tombstone.service_id) return Standing::doomed;
  if (live->id != record.service_id && written < record.tombstone.at) return Standing::doomed;
  return desired && written > desired->stamp ? Standing::ahead : Standing::ours;
}

std::vector<const swarm::Task*> remains_of(const View& view, const Record& record) {
  std::vector<const swarm::Task*> remains;
  if (record.tombstone.service_id.empty()) return remains;
  for (const swarm::Task& task : view.swarm.tasks_of(record.tombstone.service_id)) {
    if (may_have_container(task) && view.swarm.node_of(task) != nullptr) remains.push_back(&task);
  }
  return remains;
}

void settle_ownership(const View& view, Record& record) {
  const swarm::Service* live = view.live();
  const std::optional<Desired>& desired = view.dossier().desired;
  const Standing standing = standing_of(view, record);
  if (standing == Standing::doomed) {
    record.tombstone.service_id = live->id;
    return;
  }
  if (!record.tombstone.service_id.empty() && view.fresh) {
    // A lost node holds up the word that all is gone, but not a successor. Nor do the tasks of a service
    // that someone else has taken over, which stay.
    const bool is_taken_over = live != nullptr && live->id == record.tombstone.service_id;
    const auto holds_up = [&](const swarm::Task* task) {
      return !desired || view.swarm.node_of(*task)->state != "down";
    };
    if (is_taken_over || std::ranges::none_of(remains_of(view, record), holds_up)) {
      record.tombstone = {record.tombstone.at};
    }
  }
  if (!desired || live == nullptr || standing == Standing::ahead || !record.tombstone.service_id.empty()) {
    return;
  }
  const Revision revision = desired->blueprint.revision;
  if (standing == Standing::foreign) {
    if (dig(desired->blueprint.spec, "Adopt") != true || record.claimed == revision) return;
    record.adopted_from = live->owner;
  }
  if (record.service_id != live->id) record.rollout.strikes.clear();
  record.service_id = live->id;
  record.claimed = revision;
}

std::vector<std::string> stopping_dependents(const View& view, const Record& record) {
  std::vector<std::string> names;
  for (const std::string& name : view.catalog.dependents(view.name)) {
    const Tombstone& theirs = view.catalog.dossier(name).record.tombstone;
    // Only earlier deletions count, since those cannot be waiting for this one.
    if (theirs.service_id.empty() || theirs.at > record.tombstone.at ||
        std::ranges::count(theirs.depends_on, view.name) == 0) {
      continue;
    }
    const swarm::Service* service = view.swarm.service(name);
    const auto still_runs = [&](const swarm::Task& task) {
      return may_have_container(task) && view.swarm.is_in_touch(task);
    };
    if ((service != nullptr && service->id == theirs.service_id) ||
        std::ranges::any_of(view.swarm.tasks_of(theirs.service_id), still_runs)) {
      names.push_back(name);
    }
  }
  return names;
}

}  // namespace af::reconcile
