#pragma once

#include <string>

#include "spec/document.hpp"

/// The reconciler's topics. docs/architecture.md says who writes each.
namespace af::reconcile::topic {

inline constexpr const char* desired = "AFDesiredStates";
inline constexpr const char* desired_alias = "afdesiredservices";
inline constexpr const char* current = "AFCurrentStates";
inline constexpr const char* current_alias = "afactualservices";
inline constexpr const char* networks = "AFNetworks";
inline constexpr const char* configs = "AFConfigs";
inline constexpr const char* secrets = "AFSecrets";
inline constexpr const char* controls = "AFControls";
inline constexpr const char* history = "AFHistory";
inline constexpr const char* records = "AFRecords";
inline constexpr const char* versions = "AFVersions";
inline constexpr const char* retired = "AFRetired";
inline constexpr const char* object_states = "AFObjectStates";
inline constexpr const char* claims = "AFClaims";
inline constexpr const char* roles = "AFRoles";
inline constexpr const char* events = "AFEvents";
inline constexpr const char* leader = "AFLeader";
inline constexpr const char* test_results = "AFTestResults";

/// Where documents of this kind are declared.
inline const char* of(spec::Kind kind) {
  switch (kind) {
    case spec::Kind::network:
      return networks;
    case spec::Kind::config:
      return configs;
    case spec::Kind::secret:
      return secrets;
    case spec::Kind::service:
      break;
  }
  return desired;
}

}  // namespace af::reconcile::topic
