#include "swarm/model.hpp"

#include <algorithm>
#include <array>

#include "base/crypto.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "spec/normalise.hpp"
#include "spec/schema.hpp"

namespace af::swarm {
namespace {

constexpr std::array<std::string_view, 15> state_names = {
    "new",     "allocated", "pending",  "assigned", "accepted", "preparing", "ready",   "starting",
    "running", "complete",  "shutdown", "failed",   "rejected", "remove",    "orphaned"};

TaskState parse_state(const Json& name) {
  const auto* found = std::ranges::find(state_names, text_of(name));
  // A state that a later engine adds counts as not running yet, which claims nothing.
  return found == state_names.end() ? TaskState::fresh : static_cast<TaskState>(found - state_names.begin());
}

Labels parse_labels(const Json& labels) {
  Labels result;
  for (const auto& label : labels.items()) result[label.key()] = text_of(label.value());
  return result;
}

}  // namespace

std::uint64_t index_of(const Json& version) {
  return static_cast<std::uint64_t>(integer_of(dig(version, "Index")));
}

std::string_view name_of(TaskState state) {
  return state_names.at(static_cast<std::size_t>(state));
}

std::string template_id(Json task_template) {
  if (task_template.is_object()) {
    task_template.erase("Placement");
    task_template.erase("ForceUpdate");
  }
  return fingerprint(dump(task_template));
}

std::string config_version(const Json& config) {
  return fingerprint(text_of(dig(config, "Data")) + " " + text_of(dig(config, "Templating", "Name")));
}

std::string scrubbed(std::string_view message) {
  constexpr std::string_view rpc_prefix = " desc = ";
  if (message.starts_with("rpc error") && contains(message, rpc_prefix)) {
    message.remove_prefix(message.find(rpc_prefix) + rpc_prefix.size());
  }
  constexpr std::string_view leak = "expanding env \"";
  if (const std::size_t at = message.find(leak); at != std::string_view::npos) {
    const std::string_view entry = message.substr(at + leak.size());
    return "the value of the variable " + quote(entry.substr(0, entry.find('='))) + " is no valid template";
  }
  return printable(trim(message).substr(0, 1000));
}

Service parse_service(const Json& service) {
  const Json& written = dig(service, "Spec");
  const Json& previous = dig(service, "PreviousSpec");
  Service result{
      .id = text_of(dig(service, "ID")),
      .name = text_of(dig(written, "Name")),
      .version = index_of(dig(service, "Version")),
      .owner = text_of(dig(written, "Labels", spec::label::owner)),
      .stamp = text_of(dig(written, "Labels", spec::label::stamp)),
      .normal = spec::normalise_observed(spec::service_schema(), written),
      .spec_text = dump(written),
      .previous_spec_text = previous.is_null() ? "" : dump(previous),
      .update_state = text_of(dig(service, "UpdateStatus", "State")),
      .job_iteration = index_of(dig(service, "JobStatus", "JobIteration")),
  };
  result.template_id = template_id(dig(result.normal, "TaskTemplate"));
  return result;
}

Task parse_task(const Json& task) {
  const Json& status = dig(task, "Status");
  const Json& written = dig(task, "Spec");
  const Json& reserved = dig(written, "Resources", "Reservations");
  return {
      .id = text_of(dig(task, "ID")),
      .service_id = text_of(dig(task, "ServiceID")),
      .node_id = text_of(dig(task, "NodeID")),
      .version = index_of(dig(task, "Version")),
      .slot = integer_of(dig(task, "Slot")),
      .state = parse_state(dig(status, "State")),
      .desired = parse_state(dig(task, "DesiredState")),
      .error = scrubbed(text_of(dig(status, "Err"))),
      .exit_code = integer_of(dig(status, "ContainerStatus", "ExitCode")),
      .has_container = !text_of(dig(status, "ContainerStatus", "ContainerID")).empty(),
      .has_terminal = dig(written, "ContainerSpec", "TTY") == true,
      .since = parse_time(text_of(dig(status, "Timestamp"))),
      .ports = dig(status, "PortStatus", "Ports"),
      .template_text = dump(written),
      .template_id = template_id(spec::normalise_observed(spec::task_schema(), written)),
      .force_update = integer_of(dig(written, "ForceUpdate")),
      .job_iteration = index_of(dig(task, "JobIteration")),
      .reserved_cpus = integer_of(dig(reserved, "NanoCPUs")),
      .reserved_memory = integer_of(dig(reserved, "MemoryBytes")),
  };
}

std::map<std::string, std::int64_t> amounts_of(const Json& generic_resources) {
  std::map<std::string, std::int64_t> amounts;
  for (const Json& each : generic_resources) {
    const Json& counted = dig(each, "DiscreteResourceSpec");
    const Json& resource = counted.is_null() ? dig(each, "NamedResourceSpec") : counted;
    amounts[text_of(dig(resource, "Kind"))] += counted.is_null() ? 1 : integer_of(dig(counted, "Value"));
  }
  return amounts;
}

Node parse_node(const Json& node) {
  const Json& description = dig(node, "Description");
  std::set<std::string> plugins;
  for (const Json& plugin : dig(description, "Engine", "Plugins")) {
    plugins.insert(text_of(dig(plugin, "Type")) + "/" + text_of(dig(plugin, "Name")));
  }
  return {
      .id = text_of(dig(node, "ID")),
      .hostname = text_of(dig(description, "Hostname")),
      .role = text_of(dig(node, "Spec", "Role")),
      .availability = text_of(dig(node, "Spec", "Availability")),
      .state = text_of(dig(node, "Status", "State")),
      .address = text_of(dig(node, "Status", "Addr")),
      .architecture = text_of(dig(description, "Platform", "Architecture")),
      .os = text_of(dig(description, "Platform", "OS")),
      .labels = parse_labels(dig(node, "Spec", "Labels")),
      .engine_labels = parse_labels(dig(description, "Engine", "Labels")),
      .cpus = integer_of(dig(description, "Resources", "NanoCPUs")),
      .memory = integer_of(dig(description, "Resources", "MemoryBytes")),
      .generic_resources = amounts_of(dig(description, "Resources", "GenericResources")),
      .plugins = std::move(plugins),
  };
}

Object parse_object(spec::Kind kind, const Json& object) {
  const bool is_network = kind == spec::Kind::network;
  const Json& written = is_network ? object : dig(object, "Spec");
  const Json& labels = dig(written, "Labels");
  const Json& declared = dig(labels, spec::label::name);
  return {
      .kind = kind,
      .id = text_of(dig(object, is_network ? "Id" : "ID")),
      .name = text_of(dig(written, "Name")),
      .owner = text_of(dig(labels, spec::label::owner)),
      .declared_name = text_of(declared.is_null() ? dig(written, "Name") : declared),
      .version =
          kind == spec::Kind::config ? config_version(written) : text_of(dig(labels, spec::label::version)),
  };
}

}  // namespace af::swarm
