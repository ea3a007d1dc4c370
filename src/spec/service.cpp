#include "spec/service.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "spec/schema.hpp"

namespace af::spec {
namespace {

constexpr std::array<std::string_view, 4> mode_names = {"Replicated", "Global", "ReplicatedJob", "GlobalJob"};

/// The member of that name in any letter case, made if there is none.
Json& member_like(Json& object, const std::string& name) {
  if (object.is_object()) {
    for (const auto& member : object.items()) {
      if (equal_ignoring_case(member.key(), name)) return member.value();
    }
  }
  return object[name];
}

bool is_named_volume(const Json& mount) {
  return text_of(dig(mount, "Type")) == "volume" && mount.contains("Source");
}

Json& spec_in(Json& written) {
  const std::string inner = inspected_member(written);
  return inner.empty() ? written : written[inner];
}

}  // namespace

Mode mode_of(const Json& service) {
  for (const Mode mode : {Mode::global, Mode::replicated_job, Mode::global_job}) {
    if (!dig(service, "Mode", name_of(mode)).is_null()) return mode;
  }
  return Mode::replicated;
}

std::string_view name_of(Mode mode) {
  return mode_names.at(static_cast<std::size_t>(mode));
}

bool is_job(const Json& service) {
  const Mode mode = mode_of(service);
  return mode == Mode::replicated_job || mode == Mode::global_job;
}

bool has_health_check(const Json& service) {
  const Json& check = dig(container_of(service), "Healthcheck");
  return !check.is_null() && (dig(check, "Test").empty() || dig(check, "Test")[0] != "NONE");
}

bool may_complete(const Json& service) {
  const bool is_always_restarted = dig(service, "TaskTemplate", "RestartPolicy", "Condition").is_null();
  return is_job(service) || (!is_always_restarted && !has_health_check(service));
}

bool is_global(const Json& service) {
  const Mode mode = mode_of(service);
  return mode == Mode::global || mode == Mode::global_job;
}

std::int64_t replicas_of(const Json& service) {
  return integer_of(dig(service, "Mode", "Replicated", "Replicas"),
                    integer_of(dig(service, "Mode", "ReplicatedJob", "TotalCompletions")));
}

const Json& container_of(const Json& service) {
  return dig(service, "TaskTemplate", "ContainerSpec");
}

const std::string& image_of(const Json& service) {
  return text_of(dig(container_of(service), "Image"));
}

Duration monitor_period(const Json& service) {
  return Duration(integer_of(dig(service, "UpdateConfig", "Monitor"), usual_monitor_period.count()));
}

Duration progress_deadline(const Json& service) {
  return Duration(integer_of(dig(service, "ProgressDeadline"), usual_progress_deadline.count()));
}

std::vector<std::string> references(const Json& service, Kind kind) {
  std::vector<std::string> names;
  if (kind == Kind::network) {
    for (const Json& network : dig(service, "TaskTemplate", "Networks")) {
      names.push_back(text_of(dig(network, "Target")));
    }
  } else {
    const std::string& word = name_of(kind);
    for (const Json& file : dig(container_of(service), word + "s")) {
      names.push_back(text_of(dig(file, word + "Name")));
    }
  }
  return names;
}

std::vector<std::string> named_volumes(const Json& service) {
  std::vector<std::string> names;
  for (const Json& mount : dig(container_of(service), "Mounts")) {
    if (is_named_volume(mount)) names.push_back(text_of(mount["Source"]));
  }
  return names;
}

std::vector<std::string> local_volumes(const Json& service) {
  std::vector<std::string> names;
  for (const Json& mount : dig(container_of(service), "Mounts")) {
    const Json& driver = dig(mount, "VolumeOptions", "DriverConfig");
    const std::string& driver_name = text_of(dig(driver, "Name"));
    // The local driver also mounts NFS and CIFS shares, which every node sees alike.
    const std::string& type = text_of(dig(driver, "Options", "type"));
    const bool shared =
        !(driver_name.empty() || driver_name == "local") || type.starts_with("nfs") || type == "cifs";
    if (is_named_volume(mount) && !shared) {
      names.push_back(text_of(mount["Source"]));
    }
  }
  std::ranges::sort(names);
  return names;
}

Json with_replicas(Json written, std::int64_t replicas) {
  member_like(member_like(member_like(spec_in(written), "Mode"), "Replicated"), "Replicas") = replicas;
  return written;
}

Json with_field(Json written, const std::string& name, Json value) {
  member_like(spec_in(written), name) = std::move(value);
  return written;
}

Json flattened(Json service) {
  if (service.contains("TaskTemplate")) {
    const Json task = std::move(service["TaskTemplate"]);
    service.erase("TaskTemplate");
    service.update(task);
  }
  return service;
}

}  // namespace af::spec
