#include "spec/schema.hpp"

#include "spec/rules.hpp"

// clang-format off
namespace af::spec {
namespace {

using namespace fields;

constexpr std::int64_t second = 1'000'000'000;

Field driver(std::string name) {
  return object(std::move(name), {text("Name"), map("Options")});
}

Field mount() {
  return object("", {
      choice("Type", {"volume", "bind", "tmpfs", "npipe", "cluster"})
          .about("Default: bind if Source is a path, else volume."),
      text("Source").about("A volume's name, or a path on the node."),
      text("Target").needed().about("The path in the container."),
      boolean("ReadOnly"),
      choice("Consistency", {"default", "consistent", "cached", "delegated"})
          .about("Reaches the container as AF_VOLUME_<SOURCE>_CONSISTENCY."),
      object("BindOptions", {
          choice("Propagation", {"rprivate", "private", "rshared", "shared", "rslave", "slave"}).implying("rprivate"),
          boolean("NonRecursive"), boolean("CreateMountpoint").since(42),
          boolean("ReadOnlyNonRecursive").since(44), boolean("ReadOnlyForceRecursive").since(44)}),
      object("VolumeOptions", {boolean("NoCopy"), map("Labels"), text("Subpath").since(45), driver("DriverConfig")}),
      object("TmpfsOptions", {size("SizeBytes"), integer("Mode").between(0, UINT32_MAX),
                              list("Options", texts("")).since(46)}),
      object("ClusterOptions", {}),
  }).checked(rules::mount);
}

Field file_reference(const std::string& kind) {
  Field reference = object("", {
      text(kind + "Name").needed().checked(rules::object_name),
      ignored(kind + "ID"),
      object("File", {text("Name"), text("UID").checked(rules::numeric_id), text("GID").checked(rules::numeric_id),
                      integer("Mode").between(0, 07777).keeping_zero()})
          .about("Default: the same name, owned by root, readable by all."),
  });
  if (kind == "Config") reference.members.push_back(object("Runtime", {}).keeping_zero());
  return std::move(reference).or_just(kind + "Name").checked(rules::file_reference);
}

Field privileges() {
  return object("Privileges", {
      object("CredentialSpec", {text("Config"), text("File"), text("Registry")}),
      object("SELinuxContext", {boolean("Disable"), text("User"), text("Role"), text("Type"), text("Level")}),
      object("Seccomp", {choice("Mode", {"default", "unconfined", "custom"}).implying("default"), text("Profile")}).since(44),
      object("AppArmor", {choice("Mode", {"default", "disabled"}).implying("default")}).since(44),
      boolean("NoNewPrivileges").since(44),
  });
}

Field container() {
  return object("ContainerSpec", {
      text("Image").needed().checked(rules::image).spelt(rules::spell_image),
      map("Labels"),
      texts("Command").about("Replaces the image's entry point."),
      texts("Args").about("Replaces the image's command."),
      text("Hostname"),
      environment("Env").checked(rules::environment),
      text("Dir"), text("User"), texts("Groups"), privileges(),
      boolean("Init").keeping_zero(),
      text("StopSignal"), boolean("TTY"), boolean("OpenStdin"), boolean("ReadOnly"),
      list("Mounts", mount()).sorted().checked(rules::mounts),
      duration("StopGracePeriod").keeping_zero().implying(10 * second),
      object("Healthcheck", {texts("Test"), duration("Interval"), duration("Timeout"), duration("StartPeriod"),
                             duration("StartInterval").since(44), integer("Retries").between(0, INT32_MAX)})
          .about("With a check, an instance counts as running once it is healthy."),
      texts("Hosts"),
      object("DNSConfig", {texts("Nameservers"), texts("Search"), texts("Options")}),
      list("Secrets", file_reference("Secret")).sorted(),
      list("Configs", file_reference("Config")).sorted(),
      choice("Isolation", {"default", "process", "hyperv"}).implying("default"),
      map("Sysctls"),
      list("CapabilityAdd", text().spelt(rules::spell_capability)).sorted(),
      list("CapabilityDrop", text().spelt(rules::spell_capability)).sorted(),
      list("Ulimits", object("", {text("Name").needed(), integer("Soft").between(-1, INT64_MAX),
                                  integer("Hard").between(-1, INT64_MAX)})).sorted(),
      integer("OomScoreAdj").between(-1000, 1000).since(46),
  });
}

Field test() {
  return object("Test", {
      text("Image").checked(rules::image).spelt(rules::spell_image).about("Default: the service's."),
      texts("Command"), texts("Args"), environment("Env").checked(rules::environment).about("Beside the service's."),
      text("Dir"), text("User"), texts("Groups"), map("Labels"), boolean("Init").keeping_zero(), boolean("ReadOnly"),
      duration("Timeout").between(1, INT64_MAX).implying(usual_test_timeout.count()).about("Default 5m."),
  }).keeping_zero().checked(rules::test)
      .about("The installation test: a container that runs as a job after each rollout, and must exit with 0.");
}

Field resources() {
  const Field cpus = integer("NanoCPUs").checked(rules::cpus).about("One CPU is 1000000000.");
  const Field memory = size("MemoryBytes").checked(rules::memory);
  const Field generic = object("", {object("NamedResourceSpec", {text("Kind"), text("Value")}),
                                    object("DiscreteResourceSpec", {text("Kind"), integer("Value")})});
  return object("Resources", {
      object("Limits", {cpus, memory, integer("Pids").between(-1, INT64_MAX)}),
      object("Reservations", {cpus, memory, list("GenericResources", generic)}),
      size("SwapBytes").between(-1, INT64_MAX).keeping_zero().since(52),
      integer("MemorySwappiness").between(-1, 100).keeping_zero().since(52),
  });
}

Field placement() {
  return object("Placement", {
      list("Constraints", text().checked(rules::constraint).spelt(rules::spell_constraint)).sorted(),
      list("Preferences", object("", {object("Spread", {text("SpreadDescriptor").needed()}).needed()})),
      integer("MaxReplicas").about("On one node."),
      list("Platforms", object("", {text("Architecture").checked(rules::architecture),
                                    text("OS").spelt(rules::spell_lower)})).sorted(),
  });
}

Field rollout(std::string name, std::vector<std::string> failure_actions) {
  return object(std::move(name), {
      integer("Parallelism").keeping_zero().implying(1).about("Default 1; 0 means all at once."),
      duration("Delay"),
      choice("FailureAction", std::move(failure_actions)),
      duration("Monitor").implying(usual_monitor_period.count())
          .about("How long each instance must run to count as stable."),
      number("MaxFailureRatio").between(0, 1).spelt(rules::spell_single),
      choice("Order", {"stop-first", "start-first"}).implying("stop-first"),
  });
}

Field mode() {
  return object("Mode", {
      object("Replicated", {integer("Replicas").between(0, 100'000).keeping_zero()}).keeping_zero(),
      object("Global", {}).keeping_zero(),
      object("ReplicatedJob", {integer("MaxConcurrent").between(1, 100'000),
                               integer("TotalCompletions").keeping_zero()}).keeping_zero(),
      object("GlobalJob", {}).keeping_zero(),
  }).checked(rules::mode).about("Default: one replica.");
}

Field endpoint() {
  const Field port = object("", {
      text("Name"),
      choice("Protocol", {"tcp", "udp", "sctp"}).implying("tcp"),
      integer("TargetPort").between(1, 65535).needed(),
      integer("PublishedPort").between(0, 65535),
      choice("PublishMode", {"ingress", "host"}).implying("ingress"),
  });
  return object("EndpointSpec", {choice("Mode", {"vip", "dnsrr"}).implying("vip"), list("Ports", port).sorted()})
      .checked(rules::endpoint);
}

/// What every kind of document begins with.
Field document(const std::string& kind, Field::Rule name_rule, const std::vector<Field>& own) {
  Field result = object(kind, {
      choice("Kind", {kind}),
      text("Name").needed().checked(name_rule),
      text("Stack").checked(rules::object_name).about("The set that it belongs to, for pruning."),
      map("Labels").spelt(rules::spell_labels),
  });
  result.members.insert(result.members.end(), own.begin(), own.end());
  return result;
}

Field content(const std::string& kind) {
  return document(kind, rules::object_name, {
      text("Text").about("The content as text."),
      text("Data").checked(rules::base64).about("The content in base64."),
      driver("Templating"),
  }).checked(rules::config);
}

}  // namespace

Field patterns(std::string name) {
  return list(std::move(name), text().checked(rules::pattern)).sorted().checked(rules::patterns);
}

const Field& task_schema() {
  static const Field schema = object("TaskTemplate", {
      container(), resources(),
      object("RestartPolicy", {choice("Condition", {"any", "on-failure", "none"}).implying("any"),
                               duration("Delay").keeping_zero().implying(5 * second),
                               integer("MaxAttempts"), duration("Window")}),
      placement(),
      list("Networks", object("", {text("Target").needed().checked(rules::object_name), texts("Aliases").sorted(),
                                   map("DriverOpts")}).or_just("Target")).sorted(),
      driver("LogDriver"),
      integer("ForceUpdate").about("A change of this number replaces every instance."),
      choice("Runtime", {"container"}).implying("container"),
  });
  return schema;
}

const Field& service_schema() {
  static const Field schema = [] {
    std::vector<Field> own = task_schema().members;
    own.insert(own.end(), {
        task_schema(), mode(),
        rollout("UpdateConfig", {"rollback", "pause", "continue"}),
        rollout("RollbackConfig", {"pause", "continue"}),
        endpoint(),
        list("DependsOn", text().checked(rules::service_name)).sorted()
            .about("Start or update once these run or have completed; stop before them."),
        object("Topics", {patterns("Read"), patterns("Write"), patterns("Manage").about("Of those that it writes, the ones that it may change or remove whoever created them.")})
            .about("Its rights on the IL, as names of topics in which * stands for any text."),
        test(),
        boolean("Movable").about("May move to another node and leave its local volumes behind."),
        boolean("Adopt").about("Take over a service of this name that this IL does not own."),
        duration("ProgressDeadline").implying(usual_progress_deadline.count())
            .about("How long a rollout may go without progress before it has failed. Default 10m."),
    });
    return document("Service", rules::service_name, own).checked(rules::service);
  }();
  return schema;
}

const Field& network_schema() {
  static const Field schema = document("Network", rules::object_name, {
      text("Driver").implying("overlay"),
      map("Options"), boolean("Attachable"), boolean("Internal"), boolean("EnableIPv6"),
      object("IPAM", {text("Driver").implying("default"), map("Options"),
                      list("Config", object("", {text("Subnet"), text("IPRange"), text("Gateway"),
                                                 map("AuxiliaryAddresses")}))}),
  });
  return schema;
}

const Field& config_schema() {
  static const Field schema = content("Config");
  return schema;
}

const Field& secret_schema() {
  static const Field schema = content("Secret");
  return schema;
}

}  // namespace af::spec
// clang-format on
