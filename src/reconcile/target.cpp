#include "reconcile/target.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "spec/normalise.hpp"
#include "spec/schema.hpp"
#include "spec/service.hpp"

namespace af::reconcile {
namespace {

/// The object that a name in a spec stands for, or null.
const swarm::Object* find_object(const View& view, spec::Kind kind, const std::string& name,
                                 const Pins& pins) {
  const std::string& il_id = view.catalog.il_id();
  if (kind == spec::Kind::network) {
    const auto declared = view.catalog.declared(kind).find(name);
    if (declared != view.catalog.declared(kind).end()) {
      return find_version(view.swarm, view.catalog, {kind, name, declared->second.version});
    }
  } else {
    const auto& versions = kind == spec::Kind::config ? pins.configs : pins.secrets;
    if (versions.contains(name)) {
      return find_version(view.swarm, view.catalog, {kind, name, versions.at(name)});
    }
  }
  return view.swarm.find_object(kind, name, [&](const swarm::Object& object) {
    // An old version of a config or secret may have the plain name. It is not what that name means now.
    const std::string& version = kind == spec::Kind::secret ? object.id : object.version;
    const bool is_old = kind != spec::Kind::network && object.owner == il_id &&
                        view.catalog.retired().contains(ObjectVersion{kind, name, version}.key());
    return (object.name == name || object.id == name) && !is_old;
  });
}

Verdict missing_object(const View& view, spec::Kind kind, const std::string& name, const Pins& pins) {
  const std::string word = lower(spec::name_of(kind));
  Verdict verdict{State::waiting, spec::name_of(kind) + "Missing"};
  const auto notes = view.object_notes.find(ObjectVersion{kind, name}.key());
  const auto& declared = view.catalog.declared(kind);
  if (notes != view.object_notes.end() && !notes->second.trouble.empty() && declared.contains(name) &&
      notes->second.version == declared.at(name).version) {
    if (!notes->second.refusal_reason.empty()) verdict.state = State::failed;
    verdict.message = fmt::format("The {} {} cannot be created: {}.", word, name, notes->second.trouble);
  } else if (!declared.contains(name)) {
    verdict.message =
        fmt::format("The {} {} does not exist. Apply it, or create it in the swarm.", word, name);
  } else if (kind == spec::Kind::secret) {
    verdict.message =
        fmt::format("The swarm does not have the value of the secret {}. Apply the secret again.", name);
  } else if (kind == spec::Kind::config && pins.configs.contains(name) &&
             pins.configs.at(name) != declared.at(name).version) {
    verdict = {State::failed, verdict.reason,
               fmt::format("The swarm does not have this revision's version of the config {}. Apply the spec "
                           "again for the present one.",
                           name)};
  } else {
    verdict.message = fmt::format("It waits for the {} {} to be created.", word, name);
  }
  return verdict;
}

std::string volume_variable(std::string_view source) {
  std::string name = "AF_VOLUME_";
  source.remove_prefix(std::min(source.size(), source.find_first_not_of('/')));
  for (const char c : upper(source)) name += is_word({&c, 1}, "") ? c : '_';
  return name;
}

/// The variables that a container gets. They come first, so that the spec's own win.
Json framework_variables(const std::string& name, const Json& container) {
  Json variables = Json::array({"AF_SERVICE=" + name, "AF_INSTANCE={{.Task.Slot}}"});
  for (const Json& mount : dig(container, "Mounts")) {
    if (!mount.contains("Source")) continue;
    const std::string variable = volume_variable(text_of(mount["Source"]));
    variables.push_back(variable + "=" + text_of(mount["Target"]));
    variables.push_back(variable + "_CONSISTENCY=" + mount.value("Consistency", "default"));
  }
  for (const Json& own : dig(container, "Env")) variables.push_back(own);
  return variables;
}

std::optional<Verdict> resolve_names(const View& view, const Pins& pins, Json& task, Target& target) {
  if (task.contains("Networks")) {
    for (Json& network : task["Networks"]) {
      const swarm::Object* found = find_object(view, spec::Kind::network, text_of(network["Target"]), pins);
      if (found == nullptr) {
        return missing_object(view, spec::Kind::network, text_of(network["Target"]), pins);
      }
      network["Target"] = found->id;
    }
  }
  for (const spec::Kind kind : {spec::Kind::config, spec::Kind::secret}) {
    const std::string& word = spec::name_of(kind);
    if (!task["ContainerSpec"].contains(word + "s")) continue;
    for (Json& reference : task["ContainerSpec"][word + "s"]) {
      Json& name = reference[word + "Name"];
      const swarm::Object* found = find_object(view, kind, text_of(name), pins);
      if (found == nullptr) return missing_object(view, kind, text_of(name), pins);
      if (kind == spec::Kind::config &&
          dig(task, "ContainerSpec", "Privileges", "CredentialSpec", "Config") == name) {
        task["ContainerSpec"]["Privileges"]["CredentialSpec"]["Config"] = found->id;
      }
      name = found->name;
      target.file_ids[{word, found->name}] = found->id;
    }
  }
  return std::nullopt;
}

/// Gives what the service has to wait for, if anything.
std::optional<Verdict> add_credentials(const View& view, const il::Grant& grant, Json& container,
                                       Target& target) {
  const Contact& contact = view.catalog.contact();
  Json variables = Json::array({"AF_URL=" + contact.url, "AF_SERVICE_ID={{.Service.ID}}"});
  for (const CredentialFile& file : credential_files(contact, grant)) {
    const swarm::Object* secret = find_version(view.swarm, view.catalog, file.version);
    if (secret == nullptr) {
      const auto notes = view.object_notes.find(ObjectVersion{file.version.kind, file.version.name}.key());
      const std::string trouble = notes != view.object_notes.end() ? notes->second.trouble : "";
      return Verdict{State::waiting, "CredentialsMissing",
                     "It waits for its credentials to be stored in the swarm" +
                         (trouble.empty() ? "" : ": " + trouble) + "."};
    }
    variables.push_back(fmt::format("{}=/run/secrets/{}", file.variable, file.file));
    container["Secrets"].push_back(
        {{"SecretName", secret->name},
         {"File", {{"Name", file.file}, {"UID", "0"}, {"GID", "0"}, {"Mode", 0444}}}});
    target.file_ids[{"Secret", secret->name}] = secret->id;
  }
  container["Env"].insert(container["Env"].begin(), variables.begin(), variables.end());
  return std::nullopt;
}

void keep_with_volumes(const Json& service, const Record& record, Json& task, Target& target) {
  for (const std::string& volume : spec::local_volumes(service)) {
    const auto home = record.homes.find(volume);
    if (home == record.homes.end() || std::ranges::count(target.homes, home->second) > 0) continue;
    target.homes.push_back(home->second);
    const std::string constraint = "node.id==" + home->second.node_id;
    Json& constraints = task["Placement"]["Constraints"];
    if (std::ranges::count(texts_of(constraints), constraint) == 0) constraints.push_back(constraint);
  }
}

}  // namespace

bool stays_with_volumes(const Json& service) {
  return spec::mode_of(service) == spec::Mode::replicated && spec::replicas_of(service) <= 1 &&
         dig(service, "Movable") != true;
}

const swarm::Object* find_version(const swarm::Snapshot& swarm, const Catalog& catalog,
                                  const ObjectVersion& version) {
  const std::string& il_id = catalog.il_id();
  const bool is_secret = version.kind == spec::Kind::secret && !is_credential(version.name);
  return swarm.find_object(
      version.kind, is_secret ? version.version : version.name, [&](const swarm::Object& object) {
        // Whoever declares a secret gives its ID, which must not lead to another's.
        if (is_secret) {
          return object.id == version.version && object.owner == il_id &&
                 object.declared_name == version.name;
        }
        if (object.kind == spec::Kind::secret && object.owner != il_id) return false;
        // A network of others is used as it is, as `docker stack deploy` does.
        const bool is_foreign_network = object.kind == spec::Kind::network && object.owner != il_id;
        if (is_foreign_network && !catalog.may_share_network(version.name)) return false;
        return object.declared_name == version.name &&
               (is_foreign_network || object.version == version.version);
      });
}

Result<Target, Verdict> resolve_target(const View& view, const Blueprint& blueprint, const Controls& controls,
                                       const Record& record) {
  const Json& written = blueprint.spec;
  Target target{.force_update = integer_of(dig(written, "TaskTemplate", "ForceUpdate"))};
  target.needs_credentials = record.needs_credentials && !spec::is_job(written);
  Json task = dig(written, "TaskTemplate");
  task.erase("ForceUpdate");
  if (auto missing = resolve_names(view, blueprint.pins, task, target)) return *missing;
  if (stays_with_volumes(written)) keep_with_volumes(written, record, task, target);

  Json& container = task["ContainerSpec"];
  Json variables = framework_variables(view.name, container);
  if (container.contains("Mounts")) {
    for (Json& mount : container["Mounts"]) mount.erase("Consistency");
  }
  if (!blueprint.pins.digest.empty()) container["Image"] = blueprint.pins.image + "@" + blueprint.pins.digest;
  if (controls.restart != 0) container["Labels"][restart_label] = std::to_string(controls.restart);
  target.bare_template = spec::normalise_observed(spec::task_schema(), task);
  container["Env"] = std::move(variables);
  if (const auto grant = view.catalog.grants().find(view.name); grant != view.catalog.grants().end()) {
    if (auto missing = add_credentials(view, grant->second, container, target)) return *missing;
  }
  // The engine's counter is carried over as it stands, so the spec's is kept where a change shows.
  if (target.force_update != 0) container["Labels"]["af.force-update"] = std::to_string(target.force_update);

  target.service = {{"Name", view.name},
                    {"TaskTemplate", spec::normalise_observed(spec::task_schema(), task)}};
  for (const char* field : {"Labels", "Mode", "UpdateConfig", "RollbackConfig", "EndpointSpec"}) {
    if (written.contains(field)) target.service[field] = written[field];
  }
  // Swarm would go back to whatever it had last, and leave no trace of why. So it only pauses, and we go
  // back.
  if (dig(written, "UpdateConfig", "FailureAction") == "rollback") {
    target.service["UpdateConfig"]["FailureAction"] = "pause";
  }
  if (written.contains("Stack")) target.service["Labels"][spec::label::stack] = written["Stack"];
  return target;
}

}  // namespace af::reconcile
