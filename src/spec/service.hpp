#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"
#include "base/loop.hpp"
#include "spec/document.hpp"

// Questions about the normal form of a service.
namespace af::spec {

enum class Mode { replicated, global, replicated_job, global_job };

Mode mode_of(const Json& service);
/// As the field `Mode` spells it.
std::string_view name_of(Mode mode);
bool is_job(const Json& service);
bool has_health_check(const Json& service);
/// An instance that ends with code 0 has done its work. With a health check that cannot be told: Swarm
/// stops an unhealthy container with SIGTERM, and calls it complete if it then exits with 0.
bool may_complete(const Json& service);
bool is_global(const Json& service);
/// The replicas or completions asked for; 0 for a global service.
std::int64_t replicas_of(const Json& service);
const Json& container_of(const Json& service);
const std::string& image_of(const Json& service);
Duration monitor_period(const Json& service);
Duration progress_deadline(const Json& service);

/// The names of the networks, configs or secrets that the service refers to.
std::vector<std::string> references(const Json& service, Kind kind);
/// Of any driver, in the order of the mounts.
std::vector<std::string> named_volumes(const Json& service);
/// The named volumes whose data lies on the node itself, sorted.
std::vector<std::string> local_volumes(const Json& service);

/// A spec as it was written, in whichever form, with another number of replicas.
Json with_replicas(Json written, std::int64_t replicas);
/// A document as it was written, with one top-level field set, whatever its letter case was.
Json with_field(Json written, const std::string& name, Json value);
/// A normal form with the members of `TaskTemplate` at the top.
Json flattened(Json service);

}  // namespace af::spec
