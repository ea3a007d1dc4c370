#include "reconcile/admission.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "reconcile/placement.hpp"
#include "spec/service.hpp"

namespace af::reconcile {

std::optional<Verdict> unmet_dependency(const View& view) {
  for (const std::string& name : texts_of(dig(view.dossier().desired->blueprint.spec, "DependsOn"))) {
    const Dossier& other = view.catalog.dossier(name);
    if (!other.desired || !other.status) {
      return Verdict{State::waiting, "DependencyMissing",
                     "It depends on " + name + ", which has no desired state. Apply that too."};
    }
    const bool is_job = spec::is_job(other.desired->blueprint.spec);
    const State state = other.status->state;
    // The state alone may be from before the swarm lost the service.
    const swarm::Service* live = view.swarm.service(name);
    const bool exists = live != nullptr && live->id == other.record.service_id;
    // Without a check, a moment of running says little, and an update that follows it cannot be taken back.
    const bool must_last = view.live() != nullptr && !spec::has_health_check(other.desired->blueprint.spec);
    const bool runs = state == State::running && !is_job && (other.status->stable || !must_last);
    const bool is_tested = !other.desired->blueprint.spec.contains("Test") || other.status->test == "PASS";
    if (exists && is_tested && (state == State::completed || runs)) continue;
    if (other.status->is_failure()) {
      return Verdict{State::waiting, "DependencyFailed",
                     fmt::format("It depends on {}, which is {}. Mend that first.", name, name_of(state))};
    }
    return Verdict{State::waiting, "DependencyNotReady",
                   fmt::format("It waits for {} to {}.", name,
                               !other.status->test.empty() && !is_tested ? "pass its installation test"
                               : is_job                                  ? "complete"
                                                                         : "run")};
  }
  return std::nullopt;
}

Verdict no_node_for(const View& view, const Target& target, const std::string& why) {
  for (const Home& home : target.homes) {
    const auto node = view.swarm.nodes.find(home.node_id);
    if (node != view.swarm.nodes.end() && is_eligible(node->second, target.service["TaskTemplate"])) continue;
    if (node != view.swarm.nodes.end() && !meets_constraints(node->second, target.service["TaskTemplate"])) {
      return {State::pending, "VolumeNodeUnavailable",
              fmt::format("Its volumes are on {}, which does not meet its constraints: {}. Label that node, "
                          "or change its Placement.",
                          printable(home.hostname),
                          printable(join(texts_of(dig(view.dossier().desired->blueprint.spec, "TaskTemplate",
                                                      "Placement", "Constraints")))))};
    }
    return {State::pending, "VolumeNodeUnavailable",
            fmt::format("Its volumes are on {}, which {}. Bring that node back, or set Movable to start "
                        "elsewhere without the data.",
                        printable(home.hostname),
                        node == view.swarm.nodes.end() ? "has left the swarm" : "cannot take it")};
  }
  return {State::pending, "NoSuitableNode",
          "No node can take it: " + why + ". Change its Placement, or label or add a node."};
}

void check_update(const View& view, const Target& target, Progress& progress) {
  const swarm::Service* live = view.live();
  if (live == nullptr || (!spec::is_global(target.service) && spec::replicas_of(target.service) == 0)) return;
  const Json& task_template = target.service["TaskTemplate"];
  const bool replaces_all = gap_between(*live, target).replaces_tasks;
  const auto would_stop = [&](const swarm::Task& task) {
    return task.is_wanted() && task.state == swarm::TaskState::running && view.swarm.is_in_touch(task) &&
           (replaces_all || !meets_constraints(*view.swarm.node_of(task), task_template));
  };
  if (std::ranges::none_of(view.swarm.tasks_of(live->id), would_stop)) return;

  if (const std::string why = why_no_node(view.swarm, target.service, live->id); !why.empty()) {
    progress.hold = no_node_for(view, target, why);
    return;
  }
  const std::string& image = spec::image_of(target.service);
  // A retry is how a user says that the image is there after all, on nodes that we cannot ask.
  const Dossier& dossier = view.dossier();
  const bool is_retry = dossier.controls.retry == dossier.desired->blueprint.revision;
  if (!replaces_all || is_retry || spec::image_of(live->normal) == image ||
      spec::image_of(live->normal).starts_with(image + "@")) {
    return;
  }
  if (!view.notes.image_problem) {
    const auto is_other = [&](const auto& node) {
      return node.first != view.swarm.own_node && is_eligible(node.second, task_template);
    };
    progress.image_check = {image, std::ranges::none_of(view.swarm.nodes, is_other)};
  } else if (!view.notes.image_problem->empty()) {
    progress.hold = {State::failed, "ImageUnavailable",
                     fmt::format("The image {} cannot be had ({}), so nothing was stopped for it.", image,
                                 *view.notes.image_problem)};
  }
}

}  // namespace af::reconcile
