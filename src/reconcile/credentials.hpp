#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "il/grant.hpp"
#include "reconcile/declared.hpp"
#include "reconcile/record.hpp"

// How a service gets to the IL: four variables, and two Swarm secrets.
namespace af::reconcile {

/// What the daemon knows of the way to itself.
struct Contact {
  /// Empty until the swarm has been seen.
  std::string url;
  /// PEM.
  std::string authority;
  /// Services' tokens are derived from it.
  std::string key;
  /// Why containers may not get through, if that is known.
  std::string trouble;
  bool operator==(const Contact&) const = default;
};

/// A secret that the reconciler makes by itself. No spec can name it, and it can be made again at any time.
struct CredentialFile {
  ObjectVersion version;
  std::string content;
  /// In /run/secrets, and the variable that says so.
  const char* file;
  const char* variable;
};
std::vector<CredentialFile> credential_files(const Contact& contact, const il::Grant& grant);
bool is_credential(const std::string& declared_name);

/// Takes them out of a normal `ContainerSpec`, and gives them; null if it has none. A variable that `own`,
/// the container as its spec has it, sets itself stays.
Json take_credentials(Json& container, const Json& own);

/// Brings the service's entry in `internalTokens`, and its controls, in line with its spec and role.
void settle_grant(il::Draft& draft, const spec::Document& service, bool with_new_token, Controls& controls);
std::string grant_key(const std::string& service);

}  // namespace af::reconcile
