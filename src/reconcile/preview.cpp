#include "reconcile/preview.hpp"

#include <algorithm>

#include "reconcile/compare.hpp"
#include "reconcile/ownership.hpp"
#include "reconcile/placement.hpp"
#include "spec/schema.hpp"
#include "spec/service.hpp"

namespace af::reconcile {
namespace {

Json normal_spec_of(const swarm::Snapshot& swarm, const swarm::Service& service) {
  Json result = service.normal;
  Json& task = result["TaskTemplate"];
  task.erase("ForceUpdate");
  take_credentials(task["ContainerSpec"], {});
  // An old client puts networks at the top, where they mean the same.
  if (result.contains("Networks")) task.emplace("Networks", result["Networks"]);
  result.erase("Networks");
  if (task.contains("Networks")) {
    for (Json& network : task["Networks"]) {
      const auto found = std::ranges::find(swarm.objects, text_of(network["Target"]), &swarm::Object::id);
      if (found != swarm.objects.end()) network["Target"] = found->name;
    }
    std::sort(task["Networks"].begin(), task["Networks"].end());
  }
  if (const Json stack = dig(result, "Labels", spec::label::stack); !stack.is_null()) {
    result["Stack"] = stack;
    result["Labels"].erase(spec::label::stack);
  }
  for (const char* name : {"Labels", "UpdateConfig", "RollbackConfig"}) {
    // The engine fills in `pause` by itself, so it says nothing about what anyone wanted.
    if (dig(result, name, "FailureAction") == "pause") result[name].erase("FailureAction");
    if (dig(result, name).empty()) result.erase(name);
  }
  return result;
}

/// The spec with its pins among its fields. A secret's version is its ID in Swarm, which gives nothing away.
Json with_pins(const Blueprint& blueprint) {
  Json result = blueprint.spec;
  if (!blueprint.pins.digest.empty()) result["ImageDigest"] = blueprint.pins.digest;
  for (const auto& [name, version] : blueprint.pins.configs) result["ConfigVersions"][name] = version;
  for (const auto& [name, version] : blueprint.pins.secrets) result["SecretVersions"][name] = version;
  return result;
}

bool would_restart(const View& view, const Desired& next) {
  const Dossier& dossier = view.dossier();
  const swarm::Service* live = view.live();
  if (view.swarm.api == 0) return dossier.desired && dossier.desired->identity != next.identity;
  if (live == nullptr) return false;
  if (!dossier.record.rollout.setback.reason.empty() && dossier.record.rollout.identity == next.identity) {
    return false;
  }
  // Its first token is not in the catalog before the write.
  if (dossier.desired && next.blueprint.pins.credentials && !dossier.controls.pins.credentials) return true;
  const auto target = resolve_target(view, next.blueprint, dossier.controls, dossier.record);
  // What it refers to does not exist yet, so the tasks cannot be using it.
  if (!target) return true;
  const Gap gap = gap_between(*live, *target);
  const auto must_move = [&](const swarm::Task& task) {
    const swarm::Node* node = view.swarm.node_of(task);
    return task.is_wanted() && node != nullptr && !meets_constraints(*node, target->service["TaskTemplate"]);
  };
  return gap.replaces_tasks || (spec::is_job(live->normal) && !gap.fields.empty()) ||
         std::ranges::any_of(view.swarm.tasks_of(live->id), must_move);
}

}  // namespace

Json spec_of(const swarm::Snapshot& swarm, const swarm::Service& service) {
  return spec::flattened(normal_spec_of(swarm, service));
}

Preview preview(const View& view, const Desired& next) {
  const Dossier& dossier = view.dossier();
  const Standing standing = standing_of(view, dossier.record);
  const bool is_taken = standing == Standing::foreign && dig(next.blueprint.spec, "Adopt") != true;
  Preview result;
  if (dossier.desired) {
    result.fields = spec::differences(with_pins(dossier.desired->blueprint), with_pins(next.blueprint));
  } else if (standing != Standing::absent && standing != Standing::doomed && !is_taken) {
    result.fields = spec::differences(normal_spec_of(view.swarm, *view.live()), next.blueprint.spec);
    result.note = "takes over the service that runs";
  } else {
    result.fields = spec::differences(Json::object(), with_pins(next.blueprint));
  }
  if (is_taken) result.note = "will fail: the swarm has a service of this name that this IL does not own";
  if (dossier.controls.paused) result.note = "paused: nothing happens until it is resumed";
  result.restarts = !is_taken && standing != Standing::doomed && would_restart(view, next);
  return result;
}

}  // namespace af::reconcile
