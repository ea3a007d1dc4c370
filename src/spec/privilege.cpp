#include "spec/privilege.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "spec/schema.hpp"
#include "spec/service.hpp"

namespace af::spec {
namespace {

/// Judges the whole value of a field. A field without one is allowed with all that it holds.
using Judge = bool (*)(const Json& value);
using AllowList = std::map<std::string, Judge, std::less<>>;

/// Swarm would fill it in, and so a name could be made to stand for another.
bool has_no_template(const Json& value) {
  return !contains(dump(value), "{{");
}

bool is_harmless_port(const Json& port) {
  // A published port takes the traffic of whatever listens there on a node: ssh, Docker, Swarm or afd.
  // The ports that afd was given in place of its usual one are for the caller to judge.
  constexpr std::array<std::int64_t, 7> taken = {22, 2375, 2376, 2377, 4789, 7480, 7946};
  return std::ranges::count(taken, integer_of(port)) == 0;
}

/// Paths are without the indexes of lists, and without `TaskTemplate`.
const AllowList& allowed_in(Kind kind) {
  static const std::map<Kind, AllowList> lists = [] {
    const auto all_of = [](const std::string& prefix, std::initializer_list<const char*> names) {
      AllowList list;
      for (const char* name : names) list[fmt::format("{}{}", prefix, name)] = nullptr;
      return list;
    };
    std::map<Kind, AllowList> made;
    for (const Kind each : all_kinds) made[each] = all_of("/", {"Kind", "Name", "Stack", "Labels"});
    made[Kind::config]["/Data"] = made[Kind::secret]["/Data"] = nullptr;
    made[Kind::network].merge(all_of("/", {"Attachable", "Internal", "EnableIPv6", "Options/encrypted"}));

    AllowList& service = made[Kind::service];
    service.merge(
        all_of("/", {"Mode", "UpdateConfig", "RollbackConfig", "DependsOn", "Movable", "ProgressDeadline",
                     "Topics/Read", "Topics/Write", "Resources", "RestartPolicy", "Placement", "ForceUpdate",
                     "Networks/Target", "Networks/Aliases", "LogDriver/Options/max-size",
                     "LogDriver/Options/max-file", "LogDriver/Options/compress"}));
    service.merge(all_of("/Test/", {"Image", "Command", "Args", "Env", "Dir", "User", "Groups", "Labels",
                                    "Init", "ReadOnly", "Timeout"}));
    service.merge(all_of("/EndpointSpec/",
                         {"Mode", "Ports/Name", "Ports/Protocol", "Ports/TargetPort", "Ports/PublishMode"}));
    service.merge(all_of("/ContainerSpec/", {"Image",
                                             "Labels",
                                             "Command",
                                             "Args",
                                             "Hostname",
                                             "Env",
                                             "Dir",
                                             "User",
                                             "Groups",
                                             "Init",
                                             "StopSignal",
                                             "TTY",
                                             "OpenStdin",
                                             "ReadOnly",
                                             "StopGracePeriod",
                                             "Healthcheck",
                                             "Hosts",
                                             "DNSConfig",
                                             "CapabilityDrop",
                                             "Privileges/NoNewPrivileges",
                                             "Secrets",
                                             "Configs/ConfigName",
                                             "Configs/File",
                                             "Ulimits/Soft",
                                             "Ulimits/Hard"}));
    service.merge(all_of("/ContainerSpec/Mounts/", {"ReadOnly", "Consistency", "VolumeOptions/NoCopy",
                                                    "TmpfsOptions/SizeBytes", "TmpfsOptions/Mode"}));
    for (const auto& [path, none] :
         all_of("/ContainerSpec/Mounts/", {"Source", "Target", "VolumeOptions/Labels"})) {
      service[path] = has_no_template;
    }
    service["/ContainerSpec/Mounts/Type"] = [](const Json& type) {
      return type == "volume" || type == "tmpfs";
    };
    service["/ContainerSpec/Ulimits/Name"] = [](const Json& name) {
      return name == "nofile" || name == "nproc" || name == "stack";
    };
    service["/LogDriver/Name"] = [](const Json& name) {
      return name == "json-file" || name == "local" || name == "none";
    };
    service["/EndpointSpec/Ports/PublishedPort"] = is_harmless_port;
    return made;
  }();
  return lists.at(kind);
}

/// Gives the first field that is not allowed, with its value if that is the reason; or nothing.
std::string first_forbidden(const AllowList& allowed, const Json& value, const std::string& path) {
  if (const auto listed = allowed.find(path); listed != allowed.end()) {
    return listed->second == nullptr || listed->second(value)
               ? ""
               : path + " " + printable(dump(value).substr(0, 100));
  }
  const auto inner = allowed.lower_bound(path + "/");
  if (!value.is_structured() || inner == allowed.end() || !inner->first.starts_with(path + "/")) return path;
  // A mount's type says more than the options that follow from it.
  if (!dig(value, "Type").is_null()) {
    if (std::string type = first_forbidden(allowed, value["Type"], path + "/Type"); !type.empty()) {
      return type;
    }
  }
  for (const auto& member : value.items()) {
    std::string found =
        first_forbidden(allowed, member.value(), value.is_array() ? path : child_pointer(path, member.key()));
    if (!found.empty()) return found;
  }
  return {};
}

}  // namespace

Result<> check_unprivileged(const Document& document) {
  std::string field = first_forbidden(allowed_in(document.kind), flattened(document.normal), "");
  if (const Json& marked = dig(document.normal, "Labels", label::stack);
      !marked.is_null() && marked != document.stack) {
    field = fmt::format("/Labels/{}", label::stack);
  }
  if (field.empty()) return {};
  const std::size_t end = std::min(field.find(' '), field.size());
  std::replace(field.begin(), field.begin() + static_cast<std::ptrdiff_t>(end), '/', '.');
  return Error{Code::forbidden, printable(field.substr(1))};
}

}  // namespace af::spec
