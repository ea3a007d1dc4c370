#include "input/stack_keys.hpp"

#include <algorithm>

// clang-format off
namespace af::input {
namespace {
namespace keys {

using enum Shape;

constexpr Key without(std::string_view name, std::string_view advice = {}) {
  return {name, {}, unsupported, {}, advice};
}

constexpr Key rollout[] = {
    {"parallelism", "Parallelism"}, {"delay", "Delay"}, {"failure_action", "FailureAction"}, {"monitor", "Monitor"},
    {"max_failure_ratio", "MaxFailureRatio"}, {"order", "Order"}};
constexpr Key restart_policy[] = {
    {"condition", "Condition"}, {"delay", "Delay"}, {"max_attempts", "MaxAttempts"}, {"window", "Window"}};

constexpr Key limits[] = {{"cpus", "NanoCPUs", cpus}, {"memory", "MemoryBytes"}, {"pids", "Pids"}};
constexpr Key discrete_resource[] = {{"kind", "Kind"}, {"value", "Value"}};
constexpr Key generic_resource[] = {{"discrete_resource_spec", "DiscreteResourceSpec", object, discrete_resource}};
constexpr Key reservations[] = {
    {"cpus", "NanoCPUs", cpus}, {"memory", "MemoryBytes"},
    {"generic_resources", "GenericResources", objects, generic_resource}, without("devices", "Use generic_resources.")};
constexpr Key resources[] = {
    {"limits", "Limits", object, limits}, {"reservations", "Reservations", object, reservations}};

constexpr Key preference[] = {{"spread", "Spread.SpreadDescriptor"}};
constexpr Key placement[] = {
    {"constraints", "Constraints", texts}, {"preferences", "Preferences", objects, preference},
    {"max_replicas_per_node", "MaxReplicas"}};

constexpr Key deploy[] = {
    {"mode"}, {"replicas"},
    {"endpoint_mode", "EndpointSpec.Mode"},
    {"labels", "Labels", pairs},
    {"update_config", "UpdateConfig", object, rollout},
    {"rollback_config", "RollbackConfig", object, rollout},
    {"resources", "Resources", object, resources},
    {"restart_policy", "RestartPolicy", object, restart_policy},
    {"placement", "Placement", object, placement}};

constexpr Key healthcheck[] = {
    {"test", "Test", test}, {"interval", "Interval"}, {"timeout", "Timeout"}, {"retries", "Retries"},
    {"start_period", "StartPeriod"}, {"start_interval", "StartInterval"}, {"disable", {}, flag}};
constexpr Key logging[] = {{"driver", "Name"}, {"options", "Options", pairs}};
constexpr Key credential_spec[] = {{"config"}, {"file", "File"}, {"registry", "Registry"}};
constexpr Key ulimit[] = {{"soft", "Soft"}, {"hard", "Hard"}};
constexpr Key dependency[] = {{"condition"}, {"required", {}, ignored}, without("restart")};
constexpr Key topics[] = {{"Read", "Read", texts}, {"Write", "Write", texts}, {"Manage", "Manage", texts}};
constexpr Key installation_test[] = {
    {"Image", "Image"}, {"Command", "Command", command}, {"Args", "Args", command}, {"Env", "Env", pairs}, {"Dir", "Dir"},
    {"User", "User"}, {"Groups", "Groups", texts}, {"Labels", "Labels", pairs}, {"Init", "Init"}, {"ReadOnly", "ReadOnly"},
    {"Timeout", "Timeout"}};
constexpr Key extension[] = {{"Topics", "Topics", object, topics}, {"Test", "Test", object, installation_test},
                             {"Movable", "Movable"}, {"Adopt", "Adopt"}, {"ProgressDeadline", "ProgressDeadline"}};

constexpr Key port[] = {
    {"target", "TargetPort"}, {"published", "PublishedPort"}, {"protocol", "Protocol"}, {"mode", "PublishMode"},
    {"name", "Name"}, {"app_protocol", {}, ignored}, without("host_ip", "The port is open on every address.")};
constexpr Key attachment[] = {
    {"aliases", "Aliases", texts}, {"driver_opts", "DriverOpts", pairs},
    without("ipv4_address"), without("ipv6_address"), without("link_local_ips"), without("mac_address"),
    without("priority")};
constexpr Key reference[] = {
    {"source"}, {"target", "File.Name"}, {"uid", "File.UID"}, {"gid", "File.GID"}, {"mode", "File.Mode", file_mode}};

constexpr Key bind_options[] = {{"propagation", "Propagation"}, without("create_host_path"), without("selinux")};
constexpr Key volume_options[] = {{"nocopy", "NoCopy"}, {"subpath", "Subpath"}};
constexpr Key tmpfs_options[] = {{"size", "SizeBytes"}, {"mode", "Mode", file_mode}};
constexpr Key mount[] = {
    {"type", "Type"}, {"source", "Source"}, {"target", "Target"}, {"read_only", "ReadOnly"},
    {"consistency", "Consistency"},
    {"bind", "BindOptions", object, bind_options},
    {"volume", "VolumeOptions", object, volume_options},
    {"tmpfs", "TmpfsOptions", object, tmpfs_options},
    {"cluster", {}, ignored}};

constexpr std::string_view use_limits = "Use deploy.resources.";
constexpr std::string_view use_networks = "Services on one network reach each other by name, on every port.";
constexpr std::string_view use_files = "Give several files, which are merged, or use a YAML anchor.";

constexpr Key service[] = {
    {"entrypoint", "ContainerSpec.Command", command},
    {"command", "ContainerSpec.Args", command},
    {"hostname", "ContainerSpec.Hostname"},
    {"labels", "ContainerSpec.Labels", pairs},
    {"working_dir", "ContainerSpec.Dir"},
    {"user", "ContainerSpec.User"},
    {"group_add", "ContainerSpec.Groups", texts},
    {"init", "ContainerSpec.Init"},
    {"tty", "ContainerSpec.TTY"},
    {"stdin_open", "ContainerSpec.OpenStdin"},
    {"read_only", "ContainerSpec.ReadOnly"},
    {"stop_signal", "ContainerSpec.StopSignal"},
    {"stop_grace_period", "ContainerSpec.StopGracePeriod"},
    {"isolation", "ContainerSpec.Isolation"},
    {"oom_score_adj", "ContainerSpec.OomScoreAdj"},
    {"sysctls", "ContainerSpec.Sysctls", pairs},
    {"extra_hosts", "ContainerSpec.Hosts", hosts},
    {"dns", "ContainerSpec.DNSConfig.Nameservers", texts},
    {"dns_search", "ContainerSpec.DNSConfig.Search", texts},
    {"dns_opt", "ContainerSpec.DNSConfig.Options", texts},
    {"healthcheck", "ContainerSpec.Healthcheck", object, healthcheck},
    {"credential_spec", "ContainerSpec.Privileges.CredentialSpec", object, credential_spec},
    {"logging", "LogDriver", object, logging},
    {"ports", "EndpointSpec.Ports", ports, port},
    {"deploy", {}, object, deploy},
    {"x-af", {}, object, extension},

    {"environment", {}, environment}, {"env_file", {}, texts}, {"cap_add", {}, texts}, {"cap_drop", {}, texts},
    {"image"}, {"restart"}, {"ulimits", {}, ulimits, ulimit}, {"volumes", {}, mounts, mount},
    {"networks", {}, named, attachment}, {"depends_on", {}, named, dependency},
    {"secrets", {}, references, reference}, {"configs", {}, references, reference},

    without("build", "Build and push the image first."),
    without("tmpfs", "Use a volume of type tmpfs."),
    without("network_mode", "For the host's network, join an external network with the name host."),
    without("privileged", "Use cap_add."),
    without("scale", "Use deploy.replicas."),
    without("platform", "Use deploy.placement.constraints."),
    without("profiles", "The service is always deployed."),
    without("shm_size", "Mount a volume of type tmpfs at /dev/shm."),
    without("expose", use_networks), without("links", use_networks), without("external_links", use_networks),
    without("cpus", use_limits), without("cpu_count", use_limits), without("cpu_percent", use_limits),
    without("cpu_period", use_limits), without("cpu_quota", use_limits), without("cpu_shares", use_limits),
    without("cpuset", use_limits), without("mem_limit", use_limits), without("mem_reservation", use_limits),
    without("pids_limit", use_limits), without("gpus", use_limits),
    without("annotations"), without("attach"), without("blkio_config"), without("cgroup"), without("cgroup_parent"),
    without("cgroupns_mode"), without("container_name"), without("develop"), without("device_cgroup_rules"),
    without("devices"), without("domainname"), without("ipc"), without("mac_address"), without("mem_swappiness"),
    without("memswap_limit"), without("oom_kill_disable"), without("pid"), without("post_start"), without("pre_stop"),
    without("pull_policy"), without("runtime"), without("security_opt"), without("storage_opt"),
    without("userns_mode"), without("uts"),
    {"extends", {}, refused, {}, use_files},
    {"volumes_from", {}, refused, {}, "Name each volume under volumes."},
    {"volume_driver", {}, refused, {}, "Set driver on the volume."}};

constexpr Key external_name[] = {{"name"}};
constexpr Key is_external = {"external", {}, external, external_name};

constexpr Key subnet[] = {
    {"subnet", "Subnet"}, {"ip_range", "IPRange"}, {"gateway", "Gateway"}, {"aux_addresses", "AuxiliaryAddresses", pairs}};
constexpr Key ipam[] = {{"driver", "Driver"}, {"options", "Options", pairs}, {"config", "Config", objects, subnet}};
constexpr Key network[] = {
    {"name"}, is_external, {"labels", "Labels", pairs}, {"driver", "Driver"}, {"driver_opts", "Options", pairs},
    {"internal", "Internal"}, {"attachable", "Attachable"}, {"enable_ipv6", "EnableIPv6"},
    {"ipam", "IPAM", object, ipam}};

constexpr Key volume[] = {
    {"name"}, is_external, {"labels", "Labels", pairs}, {"driver", "DriverConfig.Name"},
    {"driver_opts", "DriverConfig.Options", pairs}};

constexpr std::string_view use_external = "Create it with Docker, and mark it external.";
constexpr Key content[] = {
    {"name"}, is_external, {"labels", "Labels", pairs}, {"file"}, {"template_driver", "Templating.Name"},
    {"driver", {}, refused, {}, use_external}, {"driver_opts", {}, refused, {}, use_external},
    {"content", {}, refused, {}, "Use file."}, {"environment", {}, refused, {}, "Use file."}};

constexpr Key top[] = {
    {"version", {}, ignored},
    {"services", {}, named, service}, {"networks", {}, named, network}, {"volumes", {}, named, volume},
    {"secrets", {}, named, content}, {"configs", {}, named, content},
    without("name", "The stack has the name that --stack gives."),
    {"include", {}, refused, {}, use_files}};

constexpr Key file = {{}, {}, object, top};

}  // namespace keys
}  // namespace
// clang-format on

const Key* Key::member(std::string_view written) const {
  const auto key = std::ranges::find(members, written, &Key::name);
  return key == members.end() ? nullptr : &*key;
}

const Key& stack_keys() {
  return keys::file;
}

}  // namespace af::input
