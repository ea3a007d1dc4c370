#include "spec/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/crypto.hpp"
#include "base/text.hpp"
#include "spec/constraint.hpp"
#include "spec/image.hpp"
#include "spec/schema.hpp"
#include "spec/service.hpp"

namespace af::spec::rules {
namespace {

void check_name(const std::string& name, std::size_t longest, std::string_view punctuation) {
  if (!name.empty() && name.size() <= longest && is_word(name, punctuation) &&
      is_word(std::string{name.front(), name.back()}, "")) {
    return;
  }
  throw Fault{
      fmt::format("{} is no valid name: use up to {} letters, digits and \"{}\", with a letter or digit "
                  "at each end.",
                  quote(name), longest, punctuation)};
}

/// True for the inside of `{{ }}` that is meant for Swarm's template engine.
bool is_template_action(std::string_view action) {
  if (contains(action, "{{")) return trim(action) == R"("{{")";
  return contains(action, ".Service") || contains(action, ".Node") || contains(action, ".Task") ||
         trim(action) == "end" || trim(action) == "else";
}

/// Swarm reads every `{{` as the start of a template. Where none follows, as in a random password, the
/// braces are made literal.
std::string protect_braces(std::string_view text) {
  constexpr std::size_t longest_action = 256;
  std::string result;
  for (std::size_t open = 0; (open = text.find("{{")) != std::string_view::npos;) {
    result += text.substr(0, open);
    text.remove_prefix(open + 2);
    const std::size_t close = text.substr(0, longest_action).find("}}");
    if (close != std::string_view::npos && is_template_action(text.substr(0, close))) {
      result.append("{{").append(text.substr(0, close + 2));
      text.remove_prefix(close + 2);
    } else {
      result += R"({{"{{"}})";
    }
  }
  return result.append(text);
}

bool is_absolute(const std::string& path) {
  const bool windows = path.starts_with('\\') || (path.size() > 1 && path[1] == ':');
  return path.starts_with('/') || path.starts_with("{{") || windows;
}

/// Moves the fields of the flat form into `TaskTemplate`.
void gather_task_template(Json& service) {
  Json& task = service["TaskTemplate"];
  for (const Field& field : task_schema().members) {
    if (!service.contains(field.name)) continue;
    if (task.contains(field.name) && task[field.name] != service[field.name]) {
      throw Fault{field.name + " stands both at the top and in TaskTemplate. Keep one of them."};
    }
    task[field.name] = std::move(service[field.name]);
    service.erase(field.name);
  }
}

}  // namespace

void service_name(Json& name, Warnings&) {
  check_name(text_of(name), 63, "-_");
}

void object_name(Json& name, Warnings&) {
  check_name(text_of(name), longest_object_name, "-_.");
}

void pattern(Json& pattern, Warnings&) {
  const std::string& text = text_of(pattern);
  if (!text.empty() && text.size() <= 200 && is_word(text, "-_.*")) return;
  throw Fault{quote(text) +
              " is no pattern: use one name, of up to 200 letters, digits and \"-_.\", with * for any text."};
}

void patterns(Json& patterns, Warnings&) {
  if (patterns.size() > limit::patterns) {
    throw Fault{fmt::format("A list may have up to {} patterns.", limit::patterns)};
  }
}

void image(Json& image, Warnings&) {
  if (parse_image(text_of(image))) return;
  throw Fault{quote(text_of(image)) +
              " is no image reference: expected [registry/]name[:tag][@digest], with the "
              "name in lower case."};
}

void environment(Json& entries, Warnings&) {
  for (Json& entry : entries) {
    const std::string& text = text_of(entry);
    if (contains(text.substr(0, text.find('=')), "{{")) throw Fault{"A variable's name cannot hold \"{{\"."};
    entry = protect_braces(text);
  }
}

void mount(Json& mount, Warnings&) {
  const std::string source = text_of(dig(mount, "Source"));
  // Swarm's default is `bind`, which no node can do with the name of a volume.
  if (!mount.contains("Type")) mount["Type"] = source.starts_with('/') ? "bind" : "volume";
  const std::string& type = text_of(mount["Type"]);
  if (!is_absolute(text_of(mount["Target"]))) throw Fault{"A mount's Target must be an absolute path."};
  if (type == "bind" && !is_absolute(source)) throw Fault{"A bind mount's Source must be an absolute path."};
  if (type == "volume" && source.starts_with('/')) {
    throw Fault{"A volume's Source is a name. For a path on the node, set Type to \"bind\"."};
  }
  if (type == "tmpfs" && !source.empty()) throw Fault{"A tmpfs mount has no Source."};
  for (const std::string options : {"BindOptions", "VolumeOptions", "TmpfsOptions"}) {
    if (mount.contains(options) && !lower(options).starts_with(type)) {
      throw Fault{fmt::format("A mount of type {} takes no {}.", type, options)};
    }
  }
}

void mounts(Json& mounts, Warnings&) {
  std::set<std::string> targets;
  for (const Json& mount : mounts) {
    const std::string& target = text_of(dig(mount, "Target"));
    if (!targets.insert(target).second) throw Fault{"Two mounts have the target " + quote(target) + "."};
  }
}

void file_reference(Json& reference, Warnings&) {
  if (reference.contains("Runtime")) return;
  // Without an owner the task fails, and without a mode nobody can read the file.
  Json file = {{"Name", reference[reference.contains("SecretName") ? "SecretName" : "ConfigName"]},
               {"UID", "0"},
               {"GID", "0"},
               {"Mode", 0444}};
  if (reference.contains("File")) file.update(reference["File"]);
  reference["File"] = std::move(file);
}

void numeric_id(Json& id, Warnings&) {
  if (!text_of(id).empty() && !parse_number<std::uint32_t>(text_of(id))) {
    throw Fault{"Swarm takes only a numeric id here, such as \"1000\"."};
  }
}

void constraint(Json& text, Warnings& warnings) {
  static const std::vector<std::string> own_keys = {"node.id",   "node.hostname",    "node.ip",
                                                    "node.role", "node.platform.os", "node.platform.arch"};
  const std::string written(trim(text_of(text)));
  auto parsed = parse_constraint(written);
  if (!parsed) {
    throw Fault{quote(written) + " is no constraint: expected KEY==VALUE or KEY!=VALUE, without quotes."};
  }
  const std::string before = parsed->text();
  if (std::ranges::count(own_keys, parsed->key) == 0 && !parsed->key.starts_with(node_label_prefix) &&
      !parsed->key.starts_with(engine_label_prefix)) {
    if (!parsed->key.starts_with("node.")) {
      throw Fault{
          fmt::format("Swarm knows no {}. A constraint's key is one of {}, node.labels.NAME and "
                      "engine.labels.NAME.",
                      quote(parsed->key), join(own_keys))};
    }
    parsed->key = std::string(node_label_prefix) + written.substr(5, parsed->key.size() - 5);
  }
  // Unlike Platforms, this key knows an architecture by the kernel's name alone.
  if (parsed->key == "node.platform.arch" && parsed->equal) {
    if (lower(parsed->value) == "amd64" || parsed->value == "x68_64") parsed->value = "x86_64";
    if (lower(parsed->value) == "arm64") parsed->value = "aarch64";
  }
  text = parsed->text();
  if (text != before) {
    warnings.push_back(fmt::format("The constraint {} is read as {}.", quote(written), quote(text_of(text))));
  }
}

void architecture(Json& name, Warnings& warnings) {
  const std::string written = lower(text_of(name));
  name = written;
  if (written != "x68_64" && written != "x86-64") return;
  name = "x86_64";
  warnings.push_back("The architecture " + quote(written) + " is read as \"x86_64\".");
}

void memory(Json& bytes, Warnings&) {
  if (bytes != 0 && bytes < (4 << 20)) {
    throw Fault{"Swarm needs at least 4M here. A plain number counts bytes."};
  }
}

void cpus(Json& nano_cpus, Warnings&) {
  if (nano_cpus != 0 && nano_cpus < 1'000'000) {
    throw Fault{"Swarm needs at least 1000000 here. One CPU is 1000000000."};
  }
}

void mode(Json& mode, Warnings&) {
  if (mode.size() > 1) throw Fault{"A service has one mode, not several."};
  if (mode.contains("Replicated")) mode["Replicated"].emplace("Replicas", 1);
  if (mode.contains("ReplicatedJob")) {
    Json& job = mode["ReplicatedJob"];
    job.emplace("MaxConcurrent", 1);
    job.emplace("TotalCompletions", job["MaxConcurrent"]);
  }
}

void endpoint(Json& endpoint, Warnings& warnings) {
  std::set<std::string> published;
  std::set<std::string> host_targets;
  for (const Json& port : dig(endpoint, "Ports")) {
    const std::string protocol = port.value("Protocol", "tcp");
    const bool on_host = dig(port, "PublishMode") == "host";
    if (!on_host && dig(endpoint, "Mode") == "dnsrr") {
      throw Fault{"With the mode dnsrr, every port needs PublishMode \"host\"."};
    }
    const std::string outer = dump(dig(port, "PublishedPort")) + "/" + protocol;
    if (port.contains("PublishedPort") && !published.insert(outer).second) {
      throw Fault{"The port " + outer + " is published twice."};
    }
    const std::string inner = dump(dig(port, "TargetPort")) + "/" + protocol;
    if (on_host && !host_targets.insert(inner).second) {
      warnings.push_back("Two host ports have the target " + inner +
                         "; older engines publish only one of them.");
    }
  }
}

void base64(Json& text, Warnings&) {
  if (!base64_decode(text_of(text))) throw Fault{"Expected base64. For plain text, use the field Text."};
}

void config(Json& config, Warnings&) {
  if (config.contains("Data") == config.contains("Text")) {
    throw Fault{"Give either Text or, in base64, Data. Swarm takes no empty content."};
  }
  if (config.contains("Text")) config["Data"] = base64_encode(text_of(config["Text"]));
  config.erase("Text");
  const std::size_t limit = dig(config, "Kind") == "Secret" ? largest_secret : largest_config;
  if (base64_decode(text_of(config["Data"])).value_or("").size() > limit) {
    throw Fault{fmt::format("Swarm takes at most {} bytes of content here.", limit)};
  }
}

void test(Json& test, Warnings&) {
  if (!test.contains("Image") && !test.contains("Command") && !test.contains("Args")) {
    throw Fault{"A test needs an Image, a Command or Args, or it would only start the service again."};
  }
}

void service(Json& service, Warnings& warnings) {
  gather_task_template(service);
  if (dig(service, "TaskTemplate", "ContainerSpec").is_null()) throw Fault{"ContainerSpec.Image is missing."};
  if (!service.contains("Mode")) service["Mode"] = {{"Replicated", {{"Replicas", 1}}}};
  if (is_job(service)) {
    if (has_health_check(service)) {
      warnings.emplace_back(
          "Swarm counts a job as complete if it exits with 0 on being stopped as unhealthy.");
    }
    if (service.erase("UpdateConfig") + service.erase("RollbackConfig") > 0) {
      warnings.emplace_back("A job has no rollout, so UpdateConfig and RollbackConfig have no effect.");
    }
  }
  if (std::ranges::count(dig(service, "DependsOn"), service["Name"]) > 0) {
    throw Fault{"A service cannot depend on itself."};
  }
  for (const Json& network : dig(service, "TaskTemplate", "Networks")) {
    if (dig(network, "Target") == "ingress") {
      throw Fault{"No service can join the network ingress. Publish a port."};
    }
  }
  const Json& ports = dig(service, "EndpointSpec", "Ports");
  const auto is_fixed = [](const Json& port) {
    return dig(port, "PublishMode") == "host" && port.contains("PublishedPort");
  };
  if (dig(service, "UpdateConfig", "Order") == "start-first" &&
      std::any_of(ports.begin(), ports.end(), is_fixed)) {
    warnings.emplace_back(
        "With start-first and a fixed host port, an update needs a node on which the port is free.");
  }
}

void spell_image(Json& image) {
  if (const auto parsed = parse_image(text_of(image))) image = parsed->text();
}

void spell_constraint(Json& text) {
  if (const auto parsed = parse_constraint(text_of(text))) text = parsed->text();
}

void spell_lower(Json& text) {
  text = lower(text_of(text));
}

void spell_single(Json& number) {
  number = json_of(fmt::to_string(number.get<float>()));
}

void spell_capability(Json& name) {
  const std::string word = upper(text_of(name));
  name = word == "ALL" || word.starts_with("CAP_") ? word : "CAP_" + word;
}

void spell_labels(Json& labels) {
  for (const char* own : {label::owner, label::stamp, label::name, label::version}) labels.erase(own);
}

}  // namespace af::spec::rules
