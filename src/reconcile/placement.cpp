#include "reconcile/placement.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"
#include "spec/constraint.hpp"

namespace af::reconcile {
namespace {

/// `range` is an address, or a network such as 10.0.0.0/8.
bool is_in_range(const std::string& address, const std::string& range) {
  const std::vector<std::string> parts = split(range, '/');
  const int family = contains(address, ":") ? AF_INET6 : AF_INET;
  std::array<unsigned char, 16> own{};
  std::array<unsigned char, 16> network{};
  if (inet_pton(family, address.c_str(), own.data()) != 1 ||
      inet_pton(family, parts[0].c_str(), network.data()) != 1) {
    return false;
  }
  const unsigned bits = std::min(128U, parse_number<unsigned>(parts.back()).value_or(128));
  for (unsigned bit = 0; bit < bits; ++bit) {
    if (((own.at(bit / 8) ^ network.at(bit / 8)) & (0x80U >> (bit % 8))) != 0) return false;
  }
  return true;
}

std::optional<std::string> node_attribute(const swarm::Node& node, const std::string& key) {
  for (const auto& [prefix, labels] : {std::pair(spec::node_label_prefix, &node.labels),
                                       std::pair(spec::engine_label_prefix, &node.engine_labels)}) {
    if (!key.starts_with(prefix)) continue;
    const auto found = labels->find(key.substr(prefix.size()));
    return found == labels->end() ? "" : found->second;
  }
  if (key == "node.id") return node.id;
  if (key == "node.hostname") return node.hostname;
  if (key == "node.role") return node.role;
  if (key == "node.platform.os") return node.os;
  if (key == "node.platform.arch") return node.architecture;
  return std::nullopt;
}

bool holds_on(const swarm::Node& node, const Json& text) {
  const auto constraint = spec::parse_constraint(text_of(text));
  if (!constraint) return false;
  if (constraint->key == "node.ip") return is_in_range(node.address, constraint->value) == constraint->equal;
  const auto attribute = node_attribute(node, constraint->key);
  return attribute && equal_ignoring_case(*attribute, constraint->value) == constraint->equal;
}

bool has_platform(const swarm::Node& node, const Json& task_template) {
  const auto plain = [](const std::string& name) {
    return name == "x86_64" ? "amd64" : name == "aarch64" ? "arm64" : name;
  };
  const Json& platforms = dig(task_template, "Placement", "Platforms");
  return platforms.empty() || std::any_of(platforms.begin(), platforms.end(), [&](const Json& platform) {
           const std::string& architecture = text_of(dig(platform, "Architecture"));
           const std::string& os = text_of(dig(platform, "OS"));
           return (architecture.empty() || plain(architecture) == plain(node.architecture)) &&
                  (os.empty() || os == node.os);
         });
}

std::set<std::string> fixed_host_ports(const Json& ports) {
  std::set<std::string> found;
  for (const Json& port : ports) {
    if (dig(port, "PublishMode") != "host" || !port.contains("PublishedPort")) continue;
    found.insert(dump(port["PublishedPort"]) + "/" + port.value("Protocol", "tcp"));
  }
  return found;
}

/// What the tasks of other services hold on one node.
struct Taken {
  std::int64_t cpus = 0;
  std::int64_t memory = 0;
  std::set<std::string> ports;
};

std::map<std::string, Taken> taken_by_node(const swarm::Snapshot& swarm, const std::string& own_id) {
  std::map<std::string, Taken> taken;
  for (const auto& [service_id, tasks] : swarm.tasks) {
    for (const swarm::Task& task : tasks) {
      if (service_id == own_id || task.node_id.empty() || !task.is_wanted()) continue;
      Taken& on_node = taken[task.node_id];
      on_node.cpus += task.reserved_cpus;
      on_node.memory += task.reserved_memory;
      on_node.ports.merge(fixed_host_ports(task.ports));
    }
  }
  return taken;
}

/// Empty if the node has room.
std::string what_is_short(const swarm::Node& node, const Taken& taken, const Json& reserved,
                          const std::set<std::string>& ports) {
  for (const std::string& port : ports) {
    if (taken.ports.contains(port)) return "the host port " + port + " is taken";
  }
  if (integer_of(dig(reserved, "NanoCPUs")) > std::max<std::int64_t>(node.cpus - taken.cpus, 0)) {
    return "too few CPUs are free";
  }
  if (integer_of(dig(reserved, "MemoryBytes")) > std::max<std::int64_t>(node.memory - taken.memory, 0)) {
    return "too little memory is free";
  }
  for (const auto& [kind, amount] : swarm::amounts_of(dig(reserved, "GenericResources"))) {
    if (!node.generic_resources.contains(kind) || node.generic_resources.at(kind) < amount) {
      return "there is too little of " + kind;
    }
  }
  return {};
}

/// Empty if the node has the volume and log drivers.
std::string missing_plugin(const swarm::Node& node, const Json& task_template) {
  std::vector<std::string> needed = {"Log/" + text_of(dig(task_template, "LogDriver", "Name"))};
  for (const Json& mount : dig(task_template, "ContainerSpec", "Mounts")) {
    needed.push_back("Volume/" + text_of(dig(mount, "VolumeOptions", "DriverConfig", "Name")));
  }
  for (const std::string& plugin : needed) {
    const bool is_built_in = plugin.ends_with('/') || plugin == "Log/none" || plugin == "Volume/local";
    if (!is_built_in && !node.plugins.contains(plugin) && !node.plugins.contains(plugin + ":latest")) {
      return "the plugin " + plugin + " is missing";
    }
  }
  return {};
}

/// Empty if the node is eligible.
std::string what_rules_out(const swarm::Node& node, const Json& task_template) {
  if (node.state == "down") return "the node is down";
  if (node.availability != "active") return "the availability is " + node.availability;
  for (const Json& constraint : dig(task_template, "Placement", "Constraints")) {
    if (!holds_on(node, constraint)) return text_of(constraint) + " does not hold";
  }
  return has_platform(node, task_template) ? "" : "the platform is another";
}

}  // namespace

bool meets_constraints(const swarm::Node& node, const Json& task_template) {
  const Json& constraints = dig(task_template, "Placement", "Constraints");
  return std::all_of(constraints.begin(), constraints.end(),
                     [&](const Json& each) { return holds_on(node, each); });
}

bool is_eligible(const swarm::Node& node, const Json& task_template) {
  return what_rules_out(node, task_template).empty();
}

std::string why_no_node(const swarm::Snapshot& swarm, const Json& service, const std::string& own_id) {
  const Json& task_template = dig(service, "TaskTemplate");
  const Json& reserved = dig(task_template, "Resources", "Reservations");
  const std::set<std::string> ports = fixed_host_ports(dig(service, "EndpointSpec", "Ports"));
  std::map<std::string, Taken> taken;
  if (!reserved.is_null() || !ports.empty()) taken = taken_by_node(swarm, own_id);
  std::map<std::string, std::vector<std::string>> nodes_by_cause;
  for (const auto& [id, node] : swarm.nodes) {
    std::string cause = what_rules_out(node, task_template);
    if (cause.empty()) cause = missing_plugin(node, task_template);
    if (cause.empty()) cause = what_is_short(node, taken[id], reserved, ports);
    if (cause.empty()) return {};
    nodes_by_cause[cause].push_back(node.hostname);
  }
  std::vector<std::string> causes;
  for (auto& [cause, hostnames] : nodes_by_cause) {
    std::ranges::sort(hostnames);
    causes.push_back(fmt::format(
        "on {} {}", hostnames.size() > 3 ? fmt::format("{} nodes", hostnames.size()) : join(hostnames),
        cause));
  }
  return printable(causes.empty() ? "the swarm has none" : join(causes, "; "));
}

}  // namespace af::reconcile
