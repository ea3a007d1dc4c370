#include "reconcile/hooks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "reconcile/declared.hpp"
#include "reconcile/revise.hpp"
#include "reconcile/topics.hpp"
#include "spec/service.hpp"

namespace af::reconcile {
namespace {

using spec::Kind;

std::map<std::string, std::string>& versions_in(Pins& pins, Kind kind) {
  return kind == Kind::config ? pins.configs : pins.secrets;
}

/// The pins of a spec that is written now.
Pins present_pins(il::Draft& draft, const Json& service, const Pins& before) {
  Pins pins;
  if (before.image == spec::image_of(service)) pins = {before.image, before.digest};
  for (const Kind kind : {Kind::config, Kind::secret}) {
    for (const std::string& name : spec::references(service, kind)) {
      if (std::string version = declared_version(draft, kind, name); !version.empty())
        versions_in(pins, kind)[name] = std::move(version);
    }
  }
  return pins;
}

Result<std::string> write_service(il::Draft& draft, const Operation& operation) {
  if (operation.kind != Operation::Kind::put) {
    if (draft.get(topic::desired, operation.key)) bury(draft, operation.key, "delete");
    return operation.key;
  }
  // Most of what a CI job applies is unchanged to the letter, and has no pins that a rollback could have left
  // behind.
  if (const EntryPtr stored = draft.get(topic::desired, operation.key);
      stored && stored->value == operation.value) {
    const Pins pins = parse_controls(draft.get(topic::controls, operation.key)).pins;
    if (pins.configs.empty() && pins.secrets.empty()) return operation.key;
  }

  const auto service = read_document(Kind::service, operation.value, operation.key);
  if (!service) return service.error();
  Controls controls = parse_controls(draft.get(topic::controls, service->name));
  const Pins before = std::exchange(controls.pins, present_pins(draft, service->normal, controls.pins));
  if (const EntryPtr stored = draft.get(topic::desired, service->name)) {
    if (before == controls.pins && Json::parse(stored->value) == Json::parse(operation.value))
      return service->name;
    const auto earlier = read_document(Kind::service, stored->value, service->name);
    if (earlier && spec::mode_of(earlier->normal) != spec::mode_of(service->normal)) {
      return Error{
          Code::conflict,
          fmt::format("Swarm cannot change {} from {} to {}. Delete the service, then apply it again.",
                      service->name, name_of(spec::mode_of(earlier->normal)),
                      name_of(spec::mode_of(service->normal))),
          "/Mode", service->name};
    }
  }
  revise(draft, *service, operation.value, std::move(controls), "apply");
  return service->name;
}

/// Gives each service that uses the config or secret a revision with its new version.
void roll_users(il::Draft& draft, Kind kind, const Declared& declared) {
  for (const EntryPtr& entry : draft.list(topic::desired)) {
    if (!contains(entry->value, declared.name) && !contains(entry->value, "\\u")) continue;
    const auto service = read_document(Kind::service, entry->value, entry->key);
    if (!service || std::ranges::count(spec::references(service->normal, kind), declared.name) == 0) continue;
    Controls controls = parse_controls(draft.get(topic::controls, entry->key));
    if (std::exchange(versions_in(controls.pins, kind)[declared.name], declared.version) == declared.version)
      continue;
    revise(draft, *service, entry->value, std::move(controls),
           lower(spec::name_of(kind)) + " " + declared.name);
  }
}

/// Only a pointer into Swarm may be stored, so that no value lands in a topic by mistake.
Result<Declared> read_secret_pointer(const Operation& put) {
  const Json written = Json::parse(put.value);
  const Declared secret{text_of(dig(written, "Name")), text_of(dig(written, "Stack")),
                        text_of(dig(written, "Id"))};
  if (put.value != dump({{"Name", put.key}, {"Stack", secret.stack}, {"Id", secret.version}}) ||
      secret.version.empty() || !is_word(secret.version, "") || !is_word(put.key, "-_.")) {
    return Error{Code::invalid,
                 "A secret's value does not belong in a topic. Send it to /_/secrets/NAME or /_/apply."};
  }
  return secret;
}

Result<Declared> read_declared(Kind kind, const Operation& put) {
  if (kind == Kind::secret) return read_secret_pointer(put);
  auto document = read_document(kind, put.value, put.key);
  if (!document) return document.error();
  return declared_from(std::move(*document));
}

Result<std::string> write_object(Kind kind, il::Draft& draft, const Operation& operation) {
  const char* const own_topic = topic::of(kind);
  const auto retire = [&](const std::string& name, const std::string& version) {
    if (!version.empty()) draft.put(topic::retired, Retired{kind, name, version}.key(), "{}");
  };
  if (operation.kind != Operation::Kind::put) {
    retire(operation.key, declared_version(draft, kind, operation.key));
    draft.erase(own_topic, operation.key);
    return operation.key;
  }
  const auto declared = read_declared(kind, operation);
  if (!declared) return declared.error();
  const std::string& name = declared->name;
  const EntryPtr stored = draft.get(own_topic, name);
  if (stored && Json::parse(stored->value) == Json::parse(operation.value)) return name;
  const std::string before = declared_version(draft, kind, name);
  if (kind == Kind::network && stored && before != declared->version) {
    return Error{
        Code::conflict,
        "Swarm cannot change the network " + name + ". Declare one with another name, or delete it first.",
        "", name};
  }
  draft.put(own_topic, name, operation.value);
  if (before == declared->version) return name;
  retire(name, before);
  draft.erase(topic::retired, Retired{kind, name, declared->version}.key());
  if (kind != Kind::network) roll_users(draft, kind, *declared);
  return name;
}

}  // namespace

il::Rules rules() {
  il::Rules rules{.finish = refuse_cycles};
  rules.topics = {
      {.config = {.name = topic::desired, .key_field = "Name"},
       .aliases = {topic::desired_alias},
       .hook = write_service},
      {.config = {.name = topic::current, .key_field = "Name"},
       .aliases = {topic::current_alias},
       .read_only = true},
      {.config = {topic::controls}, .hook = control_service},
  };
  for (const Kind kind : {Kind::network, Kind::config, Kind::secret}) {
    rules.topics.push_back({.config = {.name = topic::of(kind), .key_field = "Name"},
                            .hook = std::bind_front(write_object, kind)});
  }
  for (const char* name : {topic::history, topic::records, topic::retired, topic::events}) {
    rules.topics.push_back({.config = {name}, .read_only = true});
  }
  return rules;
}

}  // namespace af::reconcile
