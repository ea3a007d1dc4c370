#include "reconcile/hooks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "reconcile/claims.hpp"
#include "reconcile/credentials.hpp"
#include "reconcile/declared.hpp"
#include "reconcile/guard.hpp"
#include "reconcile/revise.hpp"
#include "reconcile/topics.hpp"
#include "reconcile/visibility.hpp"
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
  pins.credentials = before.credentials;
  for (const Kind kind : {Kind::config, Kind::secret}) {
    for (const std::string& name : spec::references(service, kind)) {
      if (std::string version = declared_version(draft, kind, name); !version.empty()) {
        versions_in(pins, kind)[name] = std::move(version);
      }
    }
  }
  return pins;
}

Result<std::string> write_service(il::Draft& draft, const Operation& operation) {
  if (auto reached = check_reach(draft, Kind::service, operation.key); !reached) return reached.error();
  if (operation.kind != Operation::Kind::put) {
    if (auto first = check_not_yet_written(draft, Kind::service, operation.key); !first) return first.error();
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
  if (auto reached = check_reach(draft, Kind::service, service->name); !reached) return reached.error();
  Controls controls = parse_controls(draft.get(topic::controls, service->name));
  const Pins before = std::exchange(controls.pins, present_pins(draft, service->normal, controls.pins));
  if (const EntryPtr stored = draft.get(topic::desired, service->name)) {
    if (before == controls.pins && json_of(stored->value) == json_of(operation.value)) return service->name;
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
  if (auto first = check_not_yet_written(draft, Kind::service, service->name); !first) return first.error();
  if (auto own = check_not_forestalled(draft, *service); !own) return own.error();
  revise(draft, *service, operation.value, std::move(controls), "apply");
  return service->name;
}

/// Gives each service that uses a config or secret of which the transaction brought a new version a
/// revision with that version.
void roll_users(il::Draft& draft) {
  std::map<std::string, std::string> fresh;
  for (const Event& event : draft.events()) {
    if (event.topic != topic::versions || ObjectVersion::from_key(event.entry->key).kind == Kind::network) {
      continue;
    }
    const EntryPtr version = draft.get(topic::versions, event.entry->key);
    if (version) fresh[version->key] = text_of(json_of(version->value));
  }
  if (fresh.empty()) return;
  for (const EntryPtr& entry : draft.list(topic::desired)) {
    if (!may_have_field(entry->value, "configs") && !may_have_field(entry->value, "secrets")) continue;
    const auto service = read_document(Kind::service, entry->value, entry->key);
    if (!service) continue;
    Controls controls = parse_controls(draft.get(topic::controls, entry->key));
    std::vector<std::string> causes;
    for (const Kind kind : {Kind::config, Kind::secret}) {
      for (const std::string& name : spec::references(service->normal, kind)) {
        const auto version = fresh.find(ObjectVersion{kind, name}.key());
        if (version == fresh.end() ||
            std::exchange(versions_in(controls.pins, kind)[name], version->second) == version->second) {
          continue;
        }
        causes.push_back(lower(spec::name_of(kind)) + " " + name);
      }
    }
    if (!causes.empty()) revise(draft, *service, entry->value, std::move(controls), join(causes));
  }
}

Result<> finish_transaction(const OwnPorts& own_ports, il::Draft& draft) {
  roll_users(draft);
  if (auto allowed = guard_changes(draft, own_ports); !allowed) return allowed;
  return refuse_cycles(draft);
}

/// Only a pointer into Swarm may be stored, so that no value lands in a topic by mistake.
Result<Declared> read_secret_pointer(const Operation& put) {
  const Json written = json_of(put.value);
  const Declared secret{put.key, text_of(dig(written, "Stack")), text_of(dig(written, "Id"))};
  if (put.value != secret_pointer(secret) || secret.version.empty() || put.key.empty() ||
      !is_word(secret.version, "") || !is_word(put.key, "-_.")) {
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

/// A deleted network of this name, with other settings, stays for its users, and so keeps the name.
bool is_old_network_in_use(il::Draft& draft, const Declared& network) {
  const auto is_other = [&](const EntryPtr& entry) {
    return ObjectVersion::from_key(entry->key).version != network.version;
  };
  if (std::ranges::none_of(draft.list(topic::retired, ObjectVersion{Kind::network, network.name}.key()),
                           is_other)) {
    return false;
  }
  return std::ranges::any_of(draft.list(topic::desired), [&](const EntryPtr& entry) {
    const auto service = read_document(Kind::service, entry->value, entry->key);
    return service && entry->revision != draft.revision() &&
           std::ranges::count(spec::references(service->normal, Kind::network), network.name) > 0;
  });
}

Result<std::string> write_object(Kind kind, il::Draft& draft, const Operation& operation) {
  const char* const own_topic = topic::of(kind);
  const auto retire = [&](const std::string& name, const std::string& version) {
    if (!version.empty()) draft.put(topic::retired, ObjectVersion{kind, name, version}.key(), "{}");
  };
  if (operation.kind != Operation::Kind::put) {
    if (auto reached = check_reach(draft, kind, operation.key); !reached) return reached.error();
    if (auto first = check_not_yet_written(draft, kind, operation.key); !first) return first.error();
    retire(operation.key, declared_version(draft, kind, operation.key));
    draft.erase(own_topic, operation.key);
    draft.erase(topic::versions, ObjectVersion{kind, operation.key}.key());
    return operation.key;
  }
  const auto declared = read_declared(kind, operation);
  if (!declared) return declared.error();
  const std::string& name = declared->name;
  if (auto reached = check_reach(draft, kind, name); !reached) return reached.error();
  if (auto first = check_not_yet_written(draft, kind, name); !first) return first.error();
  const EntryPtr stored = draft.get(own_topic, name);
  stake_claim(draft, kind, name, declared->stack);
  if (stored && json_of(stored->value) == json_of(operation.value)) return name;
  const std::string before = declared_version(draft, kind, name);
  if (kind == Kind::network && before != declared->version &&
      (stored || is_old_network_in_use(draft, *declared))) {
    return Error{Code::conflict,
                 "Swarm cannot change the network " + name +
                     ". Declare one with another name, or first delete it and the services that use it.",
                 "", name};
  }
  draft.put(own_topic, name, operation.value);
  if (before == declared->version) return name;
  retire(name, before);
  draft.erase(topic::retired, ObjectVersion{kind, name, declared->version}.key());
  draft.put(topic::versions, ObjectVersion{kind, name}.key(), json_string(declared->version));
  return name;
}

constexpr const char* backup_role = R"({"Role":"backup"})";

Result<std::string> write_role(il::Draft& draft, const Operation& operation) {
  const std::string& name = operation.key;
  if (operation.kind != Operation::Kind::put) {
    draft.erase(topic::roles, name);
  } else if (name.empty() || json_of(operation.value) != json_of(backup_role)) {
    return Error{Code::invalid, fmt::format("Expected {} under a service's name.", backup_role)};
  } else if (!draft.get(topic::roles, name)) {
    draft.put(topic::roles, name, backup_role);
  }
  const EntryPtr stored = draft.get(topic::desired, name);
  if (!stored) {
    // It may be on its way out, with a token that still has the role.
    if (operation.kind != Operation::Kind::put) draft.erase(il::tokens_topic, grant_key(name));
    return name;
  }
  const auto service = read_document(Kind::service, stored->value, name);
  if (!service) return service.error();
  Controls controls = parse_controls(draft.get(topic::controls, name));
  stake_claims(draft, *service);
  const Controls before = controls;
  settle_grant(draft, *service, false, controls);
  if (controls != before) {
    revise(draft, *service, stored->value, std::move(controls), "role");
  }
  return name;
}

Result<std::string> write_test_result(il::Draft& draft, const Operation& operation) {
  const bool is_put = operation.kind == Operation::Kind::put;
  if (operation.key.empty() || !(draft.writer().is_admin() || operation.key.starts_with("scenario/"))) {
    return Error{Code::forbidden,
                 "The key of a result is scenario/NAME. Those of installation tests are the reconciler's."};
  }
  is_put ? draft.put(topic::test_results, operation.key, operation.value)
         : draft.erase(topic::test_results, operation.key);
  return operation.key;
}

}  // namespace

il::Rules rules(OwnPorts own_ports) {
  il::Rules rules{.finish = std::bind_front(finish_transaction, std::move(own_ports))};
  const auto shows = std::bind_front(shows_key, Kind::service);
  rules.topics = {
      {.config = {.name = topic::desired, .key_field = "Name"},
       .aliases = {topic::desired_alias},
       .hook = write_service,
       .shows = shows},
      {.config = {.name = topic::current, .key_field = "Name"},
       .aliases = {topic::current_alias},
       .read_only = true,
       .shows = shows},
      {.config = {topic::controls}, .hook = control_service, .acts_on = topic::desired, .shows = shows},
      {.config = {topic::history}, .read_only = true, .shows = shows},
      {.config = {topic::events}, .read_only = true, .shows = shows_event},
      {.config = {.name = topic::leader, .persistent = false}, .read_only = true},
      {.config = {.name = topic::object_states, .persistent = false}, .read_only = true},
      {.config = {topic::test_results}, .hook = write_test_result, .shows = shows_test_result},
      {.config = {topic::roles},
       .hook = write_role,
       .admin_only = true,
       .seed = {{"persistence_service", backup_role}}},
  };
  for (const Kind kind : spec::object_kinds) {
    rules.topics.push_back({.config = {.name = topic::of(kind), .key_field = "Name"},
                            .hook = std::bind_front(write_object, kind),
                            .shows = std::bind_front(shows_key, kind)});
  }
  for (const char* name : {topic::records, topic::versions, topic::retired, topic::claims}) {
    rules.topics.push_back({.config = {name}, .read_only = true});
  }
  return rules;
}

}  // namespace af::reconcile
