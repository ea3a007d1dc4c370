#include "reconcile/revise.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "reconcile/claims.hpp"
#include "reconcile/credentials.hpp"
#include "reconcile/declared.hpp"
#include "reconcile/topics.hpp"
#include "spec/service.hpp"

namespace af::reconcile {
namespace {

/// The last status, less all that it said about a revision. What it saw of instances still holds.
Status status_for_next_revision(il::Draft& draft, const std::string& name, State state) {
  const EntryPtr entry = draft.get(topic::current, name);
  Status status = entry ? parse_status(entry->value) : Status{name};
  status.revision = draft.revision();
  status.state = state;
  status.stable = false;
  status.reason = status.message = {};
  status.updated = status.completed = 0;
  status.logs.clear();
  return status;
}

/// Returns the entries that are kept.
std::vector<EntryPtr> add_history(il::Draft& draft, const std::string& name, std::string cause,
                                  std::string_view text, const Pins& pins) {
  const std::string key = fmt::format("{}{:016}", history_prefix(name), draft.revision());
  // One transaction can revise a service twice, as when it brings both the spec and a config.
  if (const EntryPtr earlier = draft.get(topic::history, key); earlier && cause != "delete") {
    const Json first = dig(json_of(earlier->value), "Cause");
    if (first != "delete" && cause != "apply") cause = text_of(first);
  }
  draft.put(
      topic::history, key,
      fmt::format(R"({{"Name":{},"Revision":{},"Time":"{}","Writer":{},"Cause":{},"Pins":{},"Spec":{}}})",
                  json_string(name), draft.revision(), format_time(draft.time()),
                  json_string(draft.writer().name), json_string(cause), to_text(pins), text));
  std::vector<EntryPtr> entries = draft.list(topic::history, history_prefix(name));
  for (; entries.size() > history_length; entries.erase(entries.begin())) {
    draft.erase(topic::history, entries.front()->key);
  }
  return entries;
}

std::set<std::string> pinned_versions(const std::vector<EntryPtr>& history) {
  std::set<std::string> versions;
  for (const EntryPtr& entry : history) {
    const Pins pins = parse_pins(dig(json_of(entry->value), "Pins"));
    for (const auto* by_name : {&pins.configs, &pins.secrets}) {
      for (const auto& [name, version] : *by_name) versions.insert(version);
    }
  }
  return versions;
}

/// A restored service waits for a word about its spec, which a new secret or another number of replicas is
/// not.
void keep_holding(il::Draft& draft, const std::string& name, std::string_view cause) {
  const EntryPtr desired = draft.get(topic::desired, name);
  if (!desired || cause == "apply" || cause == "resume" || cause.starts_with("rollback")) return;
  Record record = parse_record(draft.get(topic::records, name));
  if (desired->revision > record.restored_at) return;
  record.restored_at = draft.revision();
  draft.put(topic::records, name, to_text(record));
}

}  // namespace

std::string history_prefix(const std::string& name) {
  return name + "/";
}

Result<spec::Document> read_document(spec::Kind kind, std::string_view text, const std::string& name) {
  const auto written = parse_json(text);
  if (!written) return written.error();
  return spec::parse_document(kind, *written, name);
}

std::string declared_version(il::Draft& draft, spec::Kind kind, const std::string& name) {
  const EntryPtr entry = draft.get(topic::versions, ObjectVersion{kind, name}.key());
  return entry ? text_of(json_of(entry->value)) : "";
}

bool may_have_field(std::string_view text, std::string_view field) {
  return contains(lower(text), field) || contains(text, "\\u00");
}

void revise(il::Draft& draft, const spec::Document& service, std::string text, Controls controls,
            std::string_view cause) {
  const std::string& name = service.name;
  keep_holding(draft, name, cause);
  stake_claims(draft, service);
  settle_grant(draft, service, !draft.get(topic::desired, name), controls);
  const std::vector<EntryPtr> history = add_history(draft, name, std::string(cause), text, controls.pins);
  if (!controls.kept.empty() || !controls.pins.configs.empty() || !controls.pins.secrets.empty()) {
    controls.kept = pinned_versions(history);
  }
  draft.put(topic::desired, name, std::move(text));
  if (controls == Controls{}) {
    draft.erase(topic::controls, name);
  } else {
    draft.put(topic::controls, name, to_text(controls));
  }
  Status status = status_for_next_revision(draft, name, State::accepted);
  status.stack = service.stack;
  status.warnings = service.warnings;
  if (!spec::is_global(service.normal)) status.desired = spec::replicas_of(service.normal);
  status.running = std::min(status.running, status.desired);
  draft.put(topic::current, name, to_text(status));
}

void bury(il::Draft& draft, const std::string& name, std::string_view cause) {
  const Record before = parse_record(draft.get(topic::records, name));
  Record record{.adopted_from = before.adopted_from, .homes = before.homes};
  record.tombstone = {stamp_of(draft.time(), draft.revision()),
                      before.service_id.empty() ? before.tombstone.service_id : before.service_id};
  if (const EntryPtr entry = draft.get(topic::desired, name)) {
    const auto service = read_document(spec::Kind::service, entry->value, name);
    if (service) record.tombstone.depends_on = texts_of(dig(service->normal, "DependsOn"));
  }
  draft.put(topic::records, name, to_text(record));
  draft.erase(topic::desired, name);
  draft.erase(topic::controls, name);
  add_history(draft, name, std::string(cause), "null", {});
  Status status = status_for_next_revision(draft, name, State::removing);
  status.desired = status.running = 0;
  draft.put(topic::current, name, to_text(status));
}

}  // namespace af::reconcile
