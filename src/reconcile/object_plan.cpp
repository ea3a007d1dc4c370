#include "reconcile/object_plan.hpp"

#include <algorithm>

#include "base/crypto.hpp"
#include "base/text.hpp"
#include "reconcile/target.hpp"
#include "reconcile/topics.hpp"
#include "spec/schema.hpp"
#include "spec/service.hpp"

namespace af::reconcile {
namespace {

/// What still needs objects. Entries are `ObjectVersion::key`s.
struct Needs {
  /// Versions that a desired or stable revision is pinned to, and names, without a version, that it or a
  /// service in the swarm refers to. In the swarm, a network's name is its ID.
  std::set<std::string> present;
  /// Versions that a rollback could ask for.
  std::set<std::string> kept;

  void add_references(const Json& service, std::initializer_list<spec::Kind> kinds) {
    for (const spec::Kind kind : kinds) {
      for (const std::string& name : spec::references(service, kind)) {
        present.insert(ObjectVersion{kind, name}.key());
      }
    }
  }

  void add(const Blueprint& blueprint) {
    add_references(blueprint.spec, {spec::Kind::network});
    for (const auto& [name, version] : blueprint.pins.configs) {
      present.insert(ObjectVersion{spec::Kind::config, name, version}.key());
    }
    for (const auto& [name, version] : blueprint.pins.secrets) {
      present.insert(ObjectVersion{spec::Kind::secret, name, version}.key());
    }
  }
};

Needs gather_needs(const Catalog& catalog, const swarm::Snapshot& swarm) {
  Needs needs;
  for (const auto& [name, dossier] : catalog.services()) {
    if (!dossier.desired) continue;
    needs.add(dossier.desired->blueprint);
    needs.add(dossier.record.stable);
    needs.kept.insert(dossier.controls.kept.begin(), dossier.controls.kept.end());
  }
  for (const auto& [name, service] : swarm.services) {
    needs.add_references(service.normal, {spec::Kind::network, spec::Kind::config, spec::Kind::secret});
  }
  return needs;
}

bool is_needed(const Needs& needs, const Catalog& catalog, const ObjectVersion& retired,
               const swarm::Object& object) {
  const bool is_declared = catalog.declared(retired.kind).contains(retired.name);
  if (retired.kind == spec::Kind::network) {
    // If the name is declared anew, its users want the new network, which needs this one's name.
    return needs.present.contains(ObjectVersion{retired.kind, object.id}.key()) ||
           (!is_declared && needs.present.contains(ObjectVersion{retired.kind, object.name}.key()));
  }
  // Whoever deletes a secret wants it gone, so history keeps only the versions of what is still declared.
  return needs.present.contains(retired.key()) ||
         needs.present.contains(ObjectVersion{retired.kind, object.name}.key()) ||
         (is_declared && needs.kept.contains(retired.version));
}

/// By their declared names.
std::map<std::string, CredentialFile> wanted_credentials(const Catalog& catalog) {
  std::map<std::string, CredentialFile> files;
  for (const auto& [service, grant] : catalog.grants()) {
    for (const CredentialFile& file : credential_files(catalog.contact(), grant)) {
      files.emplace(file.version.name, file);
    }
  }
  return files;
}

Json credential_body(const CredentialFile& file, const std::string& il_id) {
  Json body =
      object_body(spec::Kind::secret, {{"Name", file.version.name}, {"Data", base64_encode(file.content)}},
                  il_id, file.version.version, false, "");
  body["Name"] = "af." + fingerprint(il_id + file.version.key());
  return body;
}

}  // namespace

const std::string& CreateObject::version() const {
  return text_of(dig(body, "Labels", spec::label::version));
}

Transaction object_state_changes(const Catalog& catalog, const swarm::Snapshot& swarm,
                                 const std::map<std::string, Notes>& notes) {
  std::map<std::string, ObjectState> states;
  for (const spec::Kind kind : {spec::Kind::network, spec::Kind::config}) {
    for (const auto& [name, declared] : catalog.declared(kind)) {
      const std::string key = ObjectVersion{kind, name}.key();
      const auto noted = notes.find(key);
      if (find_version(swarm, catalog, {kind, name, declared.version}) != nullptr) {
        states[key] = {declared.version};
      } else if (noted != notes.end() && !noted->second.refusal_reason.empty()) {
        states[key] = {noted->second.version, noted->second.trouble};
      }
    }
  }
  Transaction changes;
  const auto& stored = catalog.object_states();
  for (const auto& [key, state] : stored) {
    if (!states.contains(key)) changes.erase(topic::object_states, key);
  }
  for (const auto& [key, state] : states) {
    if (!stored.contains(key) || stored.at(key) != state) {
      changes.put(topic::object_states, key, to_text(state));
    }
  }
  // The rest follows in the next pass.
  if (changes.operations.size() > limit::operations / 2) changes.operations.resize(limit::operations / 2);
  return changes;
}

std::vector<const swarm::Object*> spare_credentials(const Catalog& catalog, const swarm::Snapshot& swarm) {
  const std::map<std::string, CredentialFile> wanted = wanted_credentials(catalog);
  std::vector<const swarm::Object*> spare;
  for (const swarm::Object& object : swarm.objects) {
    if (object.owner != catalog.il_id() || !is_credential(object.declared_name)) continue;
    const auto found = wanted.find(object.declared_name);
    if (found == wanted.end() || found->second.version.version != object.version) spare.push_back(&object);
  }
  return spare;
}

Json object_body(spec::Kind kind, Json normal, const std::string& il_id, const std::string& version,
                 bool is_name_taken, const std::string& suffix) {
  const std::string name = normal["Name"];
  Json& labels = normal["Labels"];
  labels[spec::label::owner] = il_id;
  labels[spec::label::name] = name;
  labels[spec::label::version] = version;
  if (normal.contains("Stack")) labels[spec::label::stack] = normal["Stack"];
  normal.erase("Stack");
  if (kind == spec::Kind::network) {
    normal.emplace("Driver", "overlay");
    normal.update({{"Scope", "swarm"}, {"CheckDuplicate", true}});
  } else if (is_name_taken) {
    normal["Name"] = name.substr(0, spec::longest_object_name - suffix.size() - 1) + "." + suffix;
  }
  return normal;
}

std::set<std::string> taken_names(const std::vector<swarm::Object>& objects, spec::Kind kind) {
  std::set<std::string> names;
  for (const swarm::Object& object : objects) {
    if (object.kind == kind) names.insert(lower(object.name));
  }
  return names;
}

std::map<std::string, ObjectAction> plan_objects(const Catalog& catalog, const swarm::Snapshot& swarm) {
  const std::string& il_id = catalog.il_id();
  std::map<std::string, ObjectAction> actions;
  for (const spec::Kind kind : {spec::Kind::network, spec::Kind::config}) {
    const std::set<std::string> taken = taken_names(swarm.objects, kind);
    for (const auto& [name, declared] : catalog.declared(kind)) {
      if (find_version(swarm, catalog, {kind, name, declared.version}) != nullptr) continue;
      // The name is part of the suffix, since long names are cut.
      const std::string suffix = fingerprint(name + declared.version).substr(0, 8);
      actions[ObjectVersion{kind, name}.key()] = CreateObject{
          kind,
          object_body(kind, declared.normal, il_id, declared.version, taken.contains(lower(name)), suffix)};
    }
  }
  for (const auto& [name, file] : wanted_credentials(catalog)) {
    if (find_version(swarm, catalog, file.version) != nullptr) continue;
    actions[ObjectVersion{spec::Kind::secret, name}.key()] =
        CreateObject{spec::Kind::secret, credential_body(file, il_id)};
  }
  const std::vector<const swarm::Object*> spare = spare_credentials(catalog, swarm);
  if (catalog.retired().empty() && spare.empty()) return actions;

  const Needs needs = gather_needs(catalog, swarm);
  for (const swarm::Object* object : spare) {
    if (needs.present.contains(ObjectVersion{object->kind, object->name}.key())) continue;
    actions[ObjectVersion{object->kind, object->declared_name, object->id}.key()] =
        RemoveObject{object->kind, object->id, object->name};
  }
  for (const auto& [key, revision] : catalog.retired()) {
    const ObjectVersion retired = ObjectVersion::from_key(key);
    const swarm::Object* object = find_version(swarm, catalog, retired);
    if (object == nullptr || object->owner != il_id) {
      actions[key] = ForgetRetired{revision};
    } else if (!is_needed(needs, catalog, retired, *object)) {
      actions[key] = RemoveObject{retired.kind, object->id, object->name};
    }
  }
  return actions;
}

}  // namespace af::reconcile
