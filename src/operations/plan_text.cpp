#include "operations/plan_text.hpp"

#include "reconcile/preview.hpp"
#include "reconcile/topics.hpp"

namespace af::operations {
namespace {

namespace topic = reconcile::topic;
using EventIndex = std::map<std::pair<std::string_view, std::string_view>, const Event*>;

const Event* event_for(const EventIndex& events, std::string_view topic, std::string_view key) {
  const auto found = events.find({topic, key});
  return found == events.end() ? nullptr : found->second;
}

reconcile::Preview preview_service(const Context& context, const EventIndex& events, const Entry& written) {
  const Event* controls = event_for(events, topic::controls, written.key);
  reconcile::Pins pins = context.catalog.dossier(written.key).controls.pins;
  if (controls != nullptr) {
    pins = reconcile::parse_controls(controls->kind == Event::Kind::put ? controls->entry : nullptr).pins;
  }
  return reconcile::preview(context.view_of(written.key), reconcile::parse_desired(written, std::move(pins)));
}

reconcile::Preview preview_object(const Context& context, spec::Kind kind, const Entry& written) {
  // Contents are long or secret, so their versions stand for them.
  const auto shown = [kind](const reconcile::Declared& declared) {
    Json fields = declared.normal.is_null() ? Json::object() : declared.normal;
    if (kind != spec::Kind::network) fields["Data"] = "version " + declared.version;
    if (!declared.stack.empty()) fields["Stack"] = declared.stack;
    return fields;
  };
  const auto& declared = context.catalog.declared(kind);
  const Json before = declared.contains(written.key) ? shown(declared.at(written.key)) : Json::object();
  return {spec::differences(before, shown(reconcile::parse_declared(kind, written)))};
}

Json plan_row(const Context& context, const EventIndex& events, Change change) {
  const Event* event = event_for(events, topic::of(change.kind), change.name);
  reconcile::Preview preview;
  if (event != nullptr && event->kind == Event::Kind::put) {
    preview = change.kind == spec::Kind::service ? preview_service(context, events, *event->entry)
                                                 : preview_object(context, change.kind, *event->entry);
  }
  if (change.action == "changed" && preview.fields.empty()) {
    change.action = "unchanged";
    preview.restarts = false;
    const std::optional<reconcile::Status>& status = context.catalog.dossier(change.name).status;
    if (change.kind == spec::Kind::service && status && !status->is_success()) {
      preview.note = "but it is " + reconcile::summary_of(*status);
    }
  }
  if (!change.note.empty()) preview.note = change.note;
  Json fields = Json::array();
  for (const spec::Difference& each : preview.fields) {
    fields.push_back({{"field", each.field}, {"from", each.from}, {"to", each.to}});
  }
  return {{"kind", name_of(change.kind)}, {"name", change.name},         {"action", change.action},
          {"restarts", preview.restarts}, {"fields", std::move(fields)}, {"note", preview.note}};
}

}  // namespace

Json plan_of(const Context& context, const std::vector<Change>& changes, const std::vector<Event>& events) {
  EventIndex index;
  for (const Event& event : events) index[{event.topic, event.entry->key}] = &event;
  Json rows = Json::array();
  for (const Change& change : changes) rows.push_back(plan_row(context, index, change));
  return {{"changes", std::move(rows)}};
}

}  // namespace af::operations
