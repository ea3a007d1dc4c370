#include "reconcile/restored.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "reconcile/placement.hpp"
#include "reconcile/rollout.hpp"

namespace af::reconcile {
namespace {

/// In a swarm that was made anew, the same machines have other IDs, and still the volumes.
void find_homes_again(const swarm::Snapshot& swarm, Record& record) {
  for (auto& [volume, home] : record.homes) {
    std::vector<std::string> namesakes;
    for (const auto& [id, node] : swarm.nodes) {
      if (node.hostname == home.hostname) namesakes.push_back(id);
    }
    if (!swarm.nodes.contains(home.node_id) && namesakes.size() == 1) home.node_id = namesakes[0];
  }
}

}  // namespace

std::optional<Verdict> hold_restored(const View& view, Record& record) {
  if (record.needs_credentials || record.restored_at != 0) find_homes_again(view.swarm, record);
  if (view.dossier().desired->blueprint.revision > record.restored_at) {
    record.restored_at = 0;
    return std::nullopt;
  }
  Record rehearsal = record;
  rehearsal.needs_credentials = false;
  const Progress progress = advance_rollout(view, rehearsal);
  if (view.live() != nullptr && progress.target && progress.gap.fields.empty() && !progress.image_check) {
    if (view.fresh) record.restored_at = 0;
    return std::nullopt;
  }
  // Whether it differs is known only once its credentials are in the swarm.
  if (view.live() != nullptr && progress.hold && progress.hold->reason == "CredentialsMissing") {
    return progress.hold;
  }
  const std::vector<std::string>& fields = progress.gap.fields;
  std::string message =
      view.live() == nullptr ? "The backup has it, and the swarm has not. Resuming creates it."
      : fields.empty()       ? "It runs, but not as the backup has it. Resuming changes it."
                             : "It runs, but not as the backup has it. Resuming changes " + join(fields) +
                             (progress.gap.replaces_tasks ? ", and replaces its instances." : ".");
  if (view.live() != nullptr) message += " To keep what runs, adopt it or apply its present spec.";
  if (progress.hold && progress.hold->reason.ends_with("Missing") &&
      progress.hold->reason != "CredentialsMissing") {
    message += " " + progress.hold->message;
  }
  if (const std::string why =
          why_no_node(view.swarm, view.dossier().desired->blueprint.spec, record.service_id);
      !why.empty()) {
    message += " No node can take it: " + why + ".";
  }
  return Verdict{State::paused, "Restored", message};
}

}  // namespace af::reconcile
