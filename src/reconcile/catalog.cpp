#include "reconcile/catalog.hpp"

#include "reconcile/claims.hpp"
#include "reconcile/revise.hpp"
#include "reconcile/topics.hpp"

namespace af::reconcile {

Desired parse_desired(const Entry& entry, Pins pins) {
  Desired desired{.stamp = stamp_of(entry.time, entry.revision),
                  .blueprint = {entry.revision, Json(), std::move(pins)}};
  auto service = read_document(spec::Kind::service, entry.value, entry.key);
  if (!service) {
    desired.fault = "At " + service.error().pointer + ": " + service.error().message;
    return desired;
  }
  desired.stack = service->stack;
  desired.warnings = std::move(service->warnings);
  desired.blueprint.spec = std::move(service->normal);
  desired.identity = identity_of(desired.blueprint);
  return desired;
}

Catalog::Catalog(Client& client) : il_id_(client.il_id()) {
  const WatchRequest request{{topic::desired, topic::controls, topic::records, topic::current,
                              topic::networks, topic::configs, topic::secrets, topic::retired, topic::claims,
                              topic::object_states, il::tokens_topic}};
  watch_ = client.watch(request, [this](const Result<Update>& update) { apply(*update); });
}

const Dossier& Catalog::dossier(const std::string& name) const {
  static const Dossier empty;
  const auto found = services_.find(name);
  return found == services_.end() ? empty : found->second;
}

const std::set<std::string>& Catalog::dependents(const std::string& name) const {
  static const std::set<std::string> none;
  const auto found = dependents_.find(name);
  return found == dependents_.end() ? none : found->second;
}

std::vector<std::string> Catalog::dependencies(const std::string& name) const {
  const Dossier& own = dossier(name);
  std::vector<std::string> names = own.record.tombstone.depends_on;
  if (own.desired) {
    for (const Json& dependency : dig(own.desired->blueprint.spec, "DependsOn")) {
      names.push_back(text_of(dependency));
    }
  }
  return names;
}

const std::string* Catalog::stack_of(spec::Kind kind, const std::string& name) const {
  if (kind == spec::Kind::service) return dossier(name).desired ? &dossier(name).desired->stack : nullptr;
  const auto found = declared(kind).find(name);
  return found == declared(kind).end() ? nullptr : &found->second.stack;
}

std::vector<std::string> Catalog::members_of(const std::string& stack, spec::Kind kind) const {
  std::vector<std::string> names;
  const auto gather = [&](const auto& by_name) {
    for (const auto& [name, ignored] : by_name) {
      const std::string* own = stack_of(kind, name);
      if (own != nullptr && !stack.empty() && *own == stack) names.push_back(name);
    }
  };
  kind == spec::Kind::service ? gather(services_) : gather(declared(kind));
  return names;
}

bool Catalog::may_share_network(const std::string& name) const {
  const auto claim = claims_.find(claim_key(spec::name_of(spec::Kind::network), name));
  return claim != claims_.end() && claim->second;
}

void Catalog::set_contact(Contact contact) {
  if (contact == contact_) return;
  contact_ = std::move(contact);
  if (listener_ && !grants_.empty()) listener_({.objects = true});
}

bool Catalog::apply_to_claims(const Event& event) {
  const std::string& key = event.entry->key;
  if (event.kind != Event::Kind::put) {
    claims_.erase(key);
    return false;
  }
  const bool is_vouched = key.starts_with("Network/") && parse_claim(event.entry)->vouched;
  return !std::exchange(claims_[key], is_vouched) && is_vouched;
}

bool Catalog::apply_to_objects(const Event& event) {
  const std::string& key = event.entry->key;
  const bool is_put = event.kind == Event::Kind::put;
  if (event.topic == il::tokens_topic) {
    if (!key.starts_with(il::service_prefix)) return true;
    const std::string service = key.substr(il::service_prefix.size());
    grants_.erase(service);
    if (is_put) grants_[service] = il::parse_grant(*event.entry);
    return true;
  }
  if (event.topic == topic::retired) {
    retired_.erase(key);
    if (is_put) retired_[key] = event.entry->revision;
    return true;
  }
  for (const spec::Kind kind : spec::object_kinds) {
    if (event.topic != topic::of(kind)) continue;
    auto& declared = declared_.at(static_cast<std::size_t>(kind));
    declared.erase(key);
    if (is_put) declared[key] = parse_declared(kind, *event.entry);
    return true;
  }
  return false;
}

void Catalog::apply(const Update& update) {
  Changes changes;
  // A spec is read last, since its pins may follow it in the transaction.
  std::map<std::string, EntryPtr> specs;
  for (const Event& event : update.events) {
    if (event.topic == topic::claims) {
      changes.objects |= apply_to_claims(event);
      continue;
    }
    if (event.topic == topic::object_states) {
      object_states_.erase(event.entry->key);
      if (event.kind == Event::Kind::put) object_states_[event.entry->key] = parse_object_state(*event.entry);
      continue;
    }
    if (apply_to_objects(event)) {
      changes.objects = true;
      continue;
    }
    const std::string& name = event.entry->key;
    if (changes.names.insert(name).second) {
      for (const std::string& dependency : dependencies(name)) {
        dependents_[dependency].erase(name);
        if (dependents_[dependency].empty()) dependents_.erase(dependency);
      }
    }
    const EntryPtr entry = event.kind == Event::Kind::put ? event.entry : nullptr;
    Dossier& dossier = services_[name];
    if (event.topic == topic::desired) {
      specs[name] = entry;
    } else if (event.topic == topic::controls) {
      dossier.controls = parse_controls(entry);
    } else if (event.topic == topic::records) {
      dossier.record = parse_record(entry);
      dossier.record_revision = entry ? entry->revision : Condition::absent;
    } else {
      dossier.status = entry ? std::optional(parse_status(entry->value)) : std::nullopt;
    }
  }
  for (const auto& [name, entry] : specs) {
    Dossier& dossier = services_[name];
    dossier.desired = entry ? std::optional(parse_desired(*entry, dossier.controls.pins)) : std::nullopt;
    changes.revised.insert(name);
  }
  for (const std::string& name : changes.names) {
    for (const std::string& dependency : dependencies(name)) dependents_[dependency].insert(name);
    const Dossier& dossier = services_[name];
    if (!dossier.desired && !dossier.status && dossier.record_revision == Condition::absent) {
      services_.erase(name);
    }
  }
  if (listener_) listener_(changes);
}

}  // namespace af::reconcile
