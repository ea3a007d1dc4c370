#pragma once

#include <chrono>

#include "spec/field.hpp"

namespace af::spec {

/// A service, in the flat form and in the Engine's. Its normal form is the Engine's.
const Field& service_schema();
/// The Engine's `TaskTemplate`.
const Field& task_schema();
const Field& network_schema();
const Field& config_schema();
const Field& secret_schema();
/// A list of names in which `*` stands for any text.
Field patterns(std::string name);

/// What a normal form means by leaving these out.
inline constexpr std::chrono::nanoseconds usual_monitor_period = std::chrono::seconds(5);
inline constexpr std::chrono::nanoseconds usual_progress_deadline = std::chrono::minutes(10);
inline constexpr std::chrono::nanoseconds usual_test_timeout = std::chrono::minutes(5);

/// Swarm's limits, in bytes.
inline constexpr std::size_t longest_object_name = 64;
inline constexpr std::size_t largest_secret = 511'999;
inline constexpr std::size_t largest_config = 1'023'999;

/// Labels on objects in the swarm.
namespace label {
/// The id of the IL that owns the object.
inline constexpr const char* owner = "af.owner";
/// The time and revision of the desired state from which a service was last written.
inline constexpr const char* stamp = "af.stamp";
/// The declared name of a config or secret, whose name in Swarm differs from version to version.
inline constexpr const char* name = "af.name";
/// Tells the contents of a network, config or secret apart.
inline constexpr const char* version = "af.version";
/// Docker's own label, by which `docker stack ls` groups.
inline constexpr const char* stack = "com.docker.stack.namespace";
}  // namespace label

}  // namespace af::spec
