#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/crypto.hpp"
#include "base/text.hpp"
#include "input/short_syntax.hpp"
#include "input/stack.hpp"
#include "input/stack_keys.hpp"
#include "spec/rules.hpp"
#include "spec/schema.hpp"

namespace af::input {
namespace {

constexpr const char* image_label = "com.docker.stack.image";

/// The member of that name, or a null without members.
const Node& part(const Node& parent, std::string_view name) {
  static const Node nothing;
  const Node* member = parent.find(name);
  return member != nullptr ? *member : nothing;
}

const Key& service_key(std::string_view name) {
  return *stack_keys().member("services")->member(name);
}

Node copied(const Node& from, const Key& keys);

/// Copies what the table gives a path in the spec.
void copy_members(const Node& from, const Key& keys, Node& into) {
  for (const Node& member : from.children) {
    const Key& key = *keys.member(member.key);
    if (key.shape == Shape::object) {
      Node& object = into.at(key.to);
      if (!key.to.empty()) object.place = member.place;
      copy_members(member, key, object);
    } else if (!key.to.empty() && !key.members.empty()) {
      Node& list = into.put(key.to, member.empty(Node::Type::list));
      for (const Node& entry : member.children) list.children.push_back(copied(entry, key));
    } else if (!key.to.empty()) {
      into.put(key.to, member);
    }
  }
}

Node copied(const Node& from, const Key& keys) {
  Node object = from.empty(Node::Type::map);
  copy_members(from, keys, object);
  return object;
}

/// Appends to the list at `path`, which gets the place `list_place` if it is new.
void append(Node& object, std::string_view path, const Place& list_place, Node element) {
  Node& list = object.at(path);
  if (!list.is(Node::Type::list)) list.place = list_place;
  list.type = Node::Type::list;
  list.children.push_back(std::move(element));
}

/// Label names hold dots, so they are no part of a path.
void set_label(Node& labels, const std::string& name, Node value) {
  std::erase_if(labels.children, [&](const Node& label) { return label.key == name; });
  labels.add(name, std::move(value));
}

bool is_external(const Node& declaration) {
  const Node& external = part(declaration, "external");
  return external.is(Node::Type::map) || external.text == "true";
}

void translate_mode(const Node& service, Node& spec) {
  static const std::vector<std::string> modes = {"replicated", "global", "replicated-job", "global-job"};
  const Node& written = part(part(service, "deploy"), "mode");
  const Node* replicas = part(service, "deploy").find("replicas");
  const std::string mode = written.text.empty() ? modes[0] : written.text;
  if (std::ranges::count(modes, mode) == 0) {
    written.place.refuse(fmt::format("Expected one of {}, but found {}.{}", join(modes), quote(mode),
                                     suggestion(mode, modes)));
  }
  const bool global = mode.starts_with("global");
  const bool job = mode.ends_with("-job");
  Node& chosen = spec.at(fmt::format("Mode.{}{}", global ? "Global" : "Replicated", job ? "Job" : ""));
  if (replicas == nullptr) return;
  if (global) replicas->place.refuse("A global service runs once on each node, and takes no replicas.");
  chosen.put(job ? "TotalCompletions" : "Replicas", *replicas);
  if (job && replicas->text != "0") chosen.put("MaxConcurrent", *replicas);
}

void translate_health(const Node& service, Node& spec) {
  const Node& check = part(service, "healthcheck");
  if (check.text_at("disable") != "true") return;
  if (!part(check, "test").children.empty()) {
    check.place.refuse("A health check cannot have both test and disable.");
  }
  append(spec.put("ContainerSpec.Healthcheck", check.empty(Node::Type::map)), "Test", check.place,
         check.scalar("NONE"));
}

std::set<std::string> capabilities(const Node& list) {
  std::set<std::string> names;
  for (const Node& written : list.children) {
    Json name = trim(written.text);
    spec::rules::spell_capability(name);
    names.insert(text_of(name));
  }
  return names.contains("ALL") ? std::set<std::string>{"ALL"} : names;
}

/// What the container's process gets: variables, limits and capabilities.
void translate_process(const Node& service, Node& container) {
  for (const Node& variable : part(service, "environment").children) {
    const std::string value = variable.is(Node::Type::null) ? "" : "=" + variable.text;
    append(container, "Env", service.place, variable.scalar(variable.key + value));
  }
  for (const Node& limit : part(service, "ulimits").children) {
    if (limit.children.size() != 2) limit.place.refuse("Expected one number, or both soft and hard.");
    Node entry = copied(limit, service_key("ulimits"));
    entry.put("Name", limit.scalar(limit.key));
    append(container, "Ulimits", service.place, std::move(entry));
  }
  const std::set<std::string> added = capabilities(part(service, "cap_add"));
  for (const std::string& name : added) {
    append(container, "CapabilityAdd", service.place, service.scalar(name));
  }
  for (const std::string& name : capabilities(part(service, "cap_drop"))) {
    if (!added.contains(name)) append(container, "CapabilityDrop", service.place, service.scalar(name));
  }
}

class Translator {
 public:
  Translator(const Node& stack, const StackContext& context) : stack_(stack), context_(context) {
    for (const Node& section : stack.children) {
      for (const Node& entry : section.children) declared_[section.key][entry.key] = &entry;
    }
    default_network_.key = "default";
    default_network_.place = part(stack, "services").place;
    declared_["networks"].emplace("default", &default_network_);
  }

  std::vector<Node> run() {
    std::vector<Node> services;
    for (const Node& entry : part(stack_, "services").children) {
      context_.report.attempt([&] { services.push_back(service(entry)); });
    }
    std::vector<Node> documents;
    for (const auto& [key, network] : used_networks_) {
      if (!is_external(*network)) documents.push_back(document(*network, "networks", "Network"));
    }
    for (const std::string kind : {"Config", "Secret"}) {
      for (const Node& entry : part(stack_, lower(kind) + "s").children) {
        if (!context_.with_contents || is_external(entry)) continue;
        context_.report.attempt([&] { documents.push_back(content(entry, kind)); });
      }
    }
    std::ranges::move(services, std::back_inserter(documents));
    return documents;
  }

 private:
  /// The name in the swarm.
  Node name_of(const Node& declaration) const {
    const Node& name = part(declaration, "name");
    const Node& external_name = part(part(declaration, "external"), "name");
    if (!name.text.empty() && !external_name.text.empty()) {
      name.place.refuse("Give name or external.name, not both.");
    }
    if (!name.text.empty()) return name;
    if (!external_name.text.empty()) return external_name;
    return declaration.scalar(is_external(declaration) ? declaration.key
                                                       : context_.name + "_" + declaration.key);
  }

  const Node& declaration(const std::string& section, const std::string& key, const Place& used_at) {
    const auto& entries = declared_[section];
    if (const auto entry = entries.find(key); entry != entries.end()) return *entry->second;
    used_at.refuse(fmt::format("{} is not declared under the top-level key {}.{}", quote(key), section,
                               nearest(section, key)));
  }

  std::string nearest(const std::string& section, const std::string& key) {
    // Every service may make the same slip, so one suggestion must not cost the size of the stack.
    constexpr std::size_t most_candidates = 200;
    std::vector<std::string> known;
    for (const auto& [name, entry] : declared_[section]) {
      if (known.size() == most_candidates) break;
      known.push_back(name);
    }
    return suggestion(key, known);
  }

  void label_stack(Node& object) const {
    set_label(object.at("Labels"), spec::label::stack, object.scalar(context_.name));
  }

  Node document(const Node& entry, std::string_view section, const std::string& kind) const {
    Node spec = copied(entry, *stack_keys().member(section));
    if (!kind.empty()) spec.put("Kind", entry.scalar(kind));
    spec.put("Name", name_of(entry));
    spec.put("Stack", entry.scalar(context_.name));
    label_stack(spec);
    return spec;
  }

  Node content(const Node& entry, const std::string& kind) const {
    const Node& file = part(entry, "file");
    if (file.text.empty()) entry.place.refuse("Expected file, or external: true.");
    const auto bytes = context_.read((context_.folder / file.text).lexically_normal());
    if (!bytes) file.place.refuse(bytes.error().message);
    if (bytes->empty()) file.place.refuse(quote(file.text) + " is empty, and Swarm takes no empty content.");
    Node spec = document(entry, lower(kind) + "s", kind);
    spec.put("Data", file.scalar(base64_encode(*bytes)));
    return spec;
  }

  Node service(const Node& entry) {
    const Node& image = part(entry, "image");
    if (image.text.empty()) entry.place.refuse("The service has no image.");
    Node spec = document(entry, "services", "");
    set_label(spec.at("Labels"), image_label, image);
    translate_mode(entry, spec);
    translate_health(entry, spec);
    translate_restart(entry, spec);
    translate_failed_rollback(entry, spec);
    translate_networks(entry, spec);
    translate_dependencies(entry, spec);

    Node& container = spec.at("ContainerSpec");
    container.put("Image", image);
    label_stack(container);
    translate_process(entry, container);
    const Node& volumes = part(entry, "volumes");
    for (const Node& volume : volumes.children) append(container, "Mounts", volumes.place, mount(volume));
    translate_references(entry, "Config", container);
    translate_references(entry, "Secret", container);
    translate_credentials(entry, container);
    return spec;
  }

  void translate_restart(const Node& service, Node& spec) const {
    const Node& restart = part(service, "restart");
    if (restart.text.empty()) return;
    const std::vector<std::string> words = split(restart.text, ':');
    if (part(service, "deploy").find("restart_policy") != nullptr) {
      context_.report.warn(restart.place, "restart is left out, since deploy.restart_policy is given.");
    } else if (restart.text == "no" || restart.text == "false") {
      context_.report.warn(restart.place,
                           "As in Docker, this has no effect. Set deploy.restart_policy.condition to none.");
    } else if (words[0] == "on-failure" && words.size() <= 2) {
      spec.put("RestartPolicy.Condition", restart.scalar(words[0]));
      if (words.size() == 2) spec.put("RestartPolicy.MaxAttempts", restart.scalar(words[1]));
    } else if (restart.text != "always" && restart.text != "unless-stopped") {
      restart.place.refuse("Expected one of no, always, on-failure[:ATTEMPTS], unless-stopped.");
    }
  }

  /// Swarm accepts this action, and then pauses.
  void translate_failed_rollback(const Node& service, Node& spec) const {
    const Node& action = part(part(part(service, "deploy"), "rollback_config"), "failure_action");
    if (action.text != "rollback") return;
    context_.report.warn(action.place, "A rollback is never rolled back, so this is read as pause.");
    spec.put("RollbackConfig.FailureAction", action.scalar("pause"));
  }

  void translate_networks(const Node& service, Node& spec) {
    std::vector<Node> attachments = part(service, "networks").children;
    if (attachments.empty()) {
      attachments.push_back({.type = Node::Type::map, .place = service.place, .key = "default"});
    }
    for (const Node& attachment : attachments) {
      const Node& network = declaration("networks", attachment.key, attachment.place);
      Node entry = copied(attachment, service_key("networks"));
      const std::string target = entry.put("Target", name_of(network)).text;
      // The engine's own networks have no name service.
      if (target != "host" && target != "bridge" && target != "none" && target != "default") {
        append(entry, "Aliases", attachment.place, service.scalar(service.key));
      }
      append(spec, "Networks", service.place, std::move(entry));
      used_networks_[network.key] = &network;
    }
  }

  void translate_dependencies(const Node& service, Node& spec) {
    static const std::vector<std::string> conditions = {"service_started", "service_healthy",
                                                        "service_completed_successfully"};
    const auto& services = declared_["services"];
    for (const Node& dependency : part(service, "depends_on").children) {
      const Node& condition = part(dependency, "condition");
      if (!condition.text.empty() && std::ranges::count(conditions, condition.text) == 0) {
        condition.place.refuse("Expected one of " + join(conditions) + "." +
                               suggestion(condition.text, conditions));
      }
      const auto other = services.find(dependency.key);
      // Docker ignores depends_on, so files that it deploys name services that are long gone.
      if (other == services.end()) {
        context_.report.warn(dependency.place, "The stack has no service " + quote(dependency.key) +
                                                   " to wait for." + nearest("services", dependency.key));
        continue;
      }
      if (condition.text == conditions[2] &&
          !part(*other->second, "deploy").text_at("mode").ends_with("-job")) {
        context_.report.warn(condition.place, quote(dependency.key) +
                                                  " is no job, so the wait ends as soon as it runs. "
                                                  "Set its deploy.mode to replicated-job.");
      }
      append(spec, "DependsOn", service.place, dependency.scalar(name_of(*other->second).text));
    }
  }

  std::string node_path(const Node& source) const {
    std::string path = source.text;
    if (path.starts_with('~')) {
      const std::string* home = context_.variables.find("HOME");
      if (home == nullptr) source.place.refuse("Cannot expand ~, since HOME is not set.");
      path.replace(0, 1, *home);
    }
    if (path.starts_with('/') || is_windows_path(path)) return path;
    path = (context_.folder / path).lexically_normal();
    if (path.size() > 1 && path.ends_with('/')) path.pop_back();
    return path;
  }

  Node mount(const Node& volume) {
    Node entry = copied(volume, service_key("volumes"));
    const std::string& type = volume.text_at("type");
    const Node& source = part(volume, "source");
    if (type.empty()) volume.place.refuse("type is missing: volume, bind or tmpfs.");
    if (source.text.empty()) return entry;
    if (type == "bind") entry.put("Source", source.scalar(node_path(source)));
    if (type != "volume" && (type != "cluster" || source.text.starts_with("group:"))) return entry;

    const Node& declared = declaration("volumes", source.text, source.place);
    entry.put("Source", name_of(declared));
    const Key& keys = *stack_keys().member("volumes");
    if (is_external(declared)) {
      if (!copied(declared, keys).children.empty()) {
        declared.place.refuse("An external volume takes no driver, driver_opts or labels.");
      }
    } else if (type == "volume") {
      copy_members(declared, keys, entry.at("VolumeOptions"));
      label_stack(entry.at("VolumeOptions"));
    }
    return entry;
  }

  void translate_references(const Node& service, const std::string& kind, Node& container) {
    const std::string section = lower(kind) + "s";
    for (const Node& reference : part(service, section).children) {
      const std::string& source = reference.text_at("source");
      Node entry = copied(reference, service_key(section));
      entry.put(kind + "Name", name_of(declaration(section, source, reference.place)));
      if (reference.text_at("target").empty()) entry.put("File.Name", reference.scalar(source));
      append(container, kind + "s", service.place, std::move(entry));
    }
  }

  void translate_credentials(const Node& service, Node& container) {
    const Node& credentials = part(service, "credential_spec");
    if (credentials.children.size() > 1) credentials.place.refuse("Give one of config, file and registry.");
    const Node* config = credentials.find("config");
    if (config == nullptr) return;
    Node entry = config->empty(Node::Type::map);
    const Node name = name_of(declaration("configs", config->text, config->place));
    entry.put("ConfigName", name);
    entry.put("Runtime", config->empty(Node::Type::map));
    append(container, "Configs", service.place, std::move(entry));
    container.put("Privileges.CredentialSpec.Config", name);
  }

  const Node& stack_;
  const StackContext& context_;
  Node default_network_;
  /// By section and key.
  std::map<std::string, std::map<std::string, const Node*>> declared_;
  std::map<std::string, const Node*> used_networks_;
};

}  // namespace

std::vector<Node> translate_stack(const Node& stack, const StackContext& context) {
  return Translator(stack, context).run();
}

}  // namespace af::input
