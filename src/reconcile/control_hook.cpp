#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "reconcile/credentials.hpp"
#include "reconcile/guard.hpp"
#include "reconcile/hooks.hpp"
#include "reconcile/revise.hpp"
#include "reconcile/topics.hpp"
#include "spec/image.hpp"
#include "spec/normalise.hpp"
#include "spec/service.hpp"

namespace af::reconcile {
namespace {

const spec::Field& action_schema() {
  using namespace spec::fields;
  static const spec::Field schema = object(
      "",
      {choice("Action", {"scale", "restart", "retry", "pause", "resume", "rollback", "prune", "pin", "rekey"})
           .needed(),
       integer("Replicas").keeping_zero(), integer("To"), text("Image"), text("Digest")});
  return schema;
}

/// A desired state, as an action changes it.
struct Edit {
  spec::Document service;
  std::string text;
  Controls controls;
  std::string cause;
};

Result<> replace_spec(Edit& edit, std::string text) {
  auto service = read_document(spec::Kind::service, text, edit.service.name);
  if (!service) return service.error();
  if (spec::mode_of(service->normal) != spec::mode_of(edit.service.normal)) {
    return Error{Code::conflict, "That revision has another mode, which Swarm cannot change to."};
  }
  edit.service = std::move(*service);
  edit.text = std::move(text);
  return {};
}

Result<> scale_to(Edit& edit, const Json& replicas) {
  if (replicas.is_null()) return Error{Code::invalid, "Replicas is missing."};
  if (const spec::Mode mode = spec::mode_of(edit.service.normal); mode != spec::Mode::replicated) {
    return Error{Code::conflict, fmt::format("{} has the mode {}; only Replicated can be scaled.",
                                             edit.service.name, name_of(mode))};
  }
  if (replicas == spec::replicas_of(edit.service.normal)) return {};
  edit.cause = "scale to " + dump(replicas);
  return replace_spec(edit, dump(spec::with_replicas(json_of(edit.text), integer_of(replicas))));
}

/// The latest revision that differs from the present one in more than its replicas, by preference one
/// that was stable. With `wanted`, that revision.
std::optional<Json> revision_to_restore(il::Draft& draft, const Edit& edit, Revision wanted) {
  const auto unscaled = [](Json normal) { return normal.erase("Mode"), normal; };
  const Record record = parse_record(draft.get(topic::records, edit.service.name));
  std::optional<Json> found;
  bool found_stable = false;
  for (const EntryPtr& entry : draft.list(topic::history, history_prefix(edit.service.name))) {
    Json past = json_of(entry->value);
    const auto service = spec::parse_document(spec::Kind::service, dig(past, "Spec"), edit.service.name);
    if (!service || (wanted != 0 && entry->revision != wanted)) continue;
    if (wanted != 0) return past;
    const bool stable = std::ranges::count(record.stable_revisions, entry->revision) > 0;
    const bool differs = unscaled(service->normal) != unscaled(edit.service.normal) ||
                         parse_pins(dig(past, "Pins")) != edit.controls.pins;
    if (!differs || (found_stable && !stable)) continue;
    found = std::move(past);
    found_stable = stable;
  }
  return found;
}

Result<> roll_back(il::Draft& draft, Edit& edit, Revision wanted) {
  if (auto first = check_not_yet_written(draft, spec::Kind::service, edit.service.name); !first) {
    return first.error();
  }
  const auto past = revision_to_restore(draft, edit, wanted);
  if (!past) {
    const std::string which =
        wanted != 0 ? fmt::format("revision {}", wanted) : "earlier revision that differs";
    return Error{Code::conflict, fmt::format("The history of {} has no {}.", edit.service.name, which)};
  }
  edit.controls.pins = parse_pins(dig(*past, "Pins"));
  edit.cause = "rollback to " + dump(dig(*past, "Revision"));
  return replace_spec(edit, dump(dig(*past, "Spec")));
}

Result<> pin_image(Edit& edit, const std::string& image, const std::string& digest) {
  if (!spec::parse_image(image + "@" + digest)) {
    return Error{Code::invalid, "Image and Digest make no image reference."};
  }
  if (image == spec::image_of(edit.service.normal)) {
    edit.controls.pins.image = image;
    edit.controls.pins.digest = digest;
  }
  edit.cause = "moved tag";
  return {};
}

Result<> apply_action(il::Draft& draft, Edit& edit, const Json& request, const Status& status) {
  const std::string& action = text_of(dig(request, "Action"));
  if (action == "scale") return scale_to(edit, dig(request, "Replicas"));
  if (action == "rollback") {
    return roll_back(draft, edit, static_cast<Revision>(integer_of(dig(request, "To"))));
  }
  if (action == "pin") {
    return pin_image(edit, text_of(dig(request, "Image")), text_of(dig(request, "Digest")));
  }
  if (action == "rekey") {
    if (!draft.writer().is_admin()) return Error{Code::forbidden, "Only an admin may revoke tokens."};
    settle_grant(draft, edit.service, true, edit.controls);
  }
  if (action == "pause" || action == "resume") edit.controls.paused = action == "pause";
  if (action == "retry") edit.controls.retry = draft.revision();
  // Swarm revives no task that it has given up on, so a retry of those needs new ones.
  const bool is_stuck =
      status.state == State::failed && !status.failures.empty() && status.updated < status.desired;
  if (action == "restart" || (action == "retry" && is_stuck)) edit.controls.restart = draft.revision();
  return {};
}

}  // namespace

Result<std::string> control_service(il::Draft& draft, const Operation& operation) {
  const std::string& name = operation.key;
  if (operation.kind != Operation::Kind::put) {
    return Error{Code::forbidden, "A service's controls go with the service."};
  }
  if (auto reached = check_reach(draft, spec::Kind::service, name); !reached) return reached.error();
  std::vector<std::string> ignored;
  const auto request = spec::normalise(action_schema(), json_of(operation.value), ignored);
  if (!request) return request.error();
  const std::string& action = text_of(dig(*request, "Action"));
  const EntryPtr current = draft.get(topic::current, name);
  const Status status = current ? parse_status(current->value) : Status{};
  const EntryPtr stored = draft.get(topic::desired, name);

  if (action == "prune") {
    if (stored || status.state != State::orphaned) {
      return Error{Code::conflict, quote(name) + " is not Orphaned."};
    }
    bury(draft, name, "prune");
    return name;
  }
  // A pin follows the spec in its transaction, and a later operation may have deleted that again.
  if (!stored && action == "pin") return name;
  if (!stored && action == "rekey" && draft.writer().is_admin()) {
    draft.erase(il::tokens_topic, grant_key(name));
    return name;
  }
  if (!stored) return Error{Code::not_found, "There is no service " + quote(name) + "."};
  auto service = read_document(spec::Kind::service, stored->value, name);
  if (!service) return service.error();
  const Controls before = parse_controls(draft.get(topic::controls, name));
  Edit edit{std::move(*service), stored->value, before, action};
  if (auto applied = apply_action(draft, edit, *request, status); !applied) return applied.error();
  // A service that is newer in the swarm than here is Paused without any control, and a new revision ends
  // that.
  const bool overrules = action == "resume" && status.state == State::paused;
  if (edit.controls != before || edit.text != stored->value || overrules) {
    revise(draft, edit.service, std::move(edit.text), std::move(edit.controls), edit.cause);
  }
  return name;
}

}  // namespace af::reconcile
