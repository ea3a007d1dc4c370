#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"
#include "il/rights.hpp"
#include "il/topic.hpp"

namespace af::il {

class Draft;

/// Begins the name of a managed service's principal.
inline constexpr std::string_view service_prefix = "service:";

/// A value of `internalTokens`: what one token allows. This is a stored format.
struct Grant {
  Principal principal;
  /// Of the token. Empty for a service, whose token is derived from `generation`.
  std::string hash;
  Revision generation = 0;
  /// 1970 for never.
  Time expires;
  /// Who has deployed the service without being an admin, and so may know its token; `*` for several.
  std::string known_to;
};

Json to_json(const Grant& grant);
/// The entry has passed its hook.
Grant parse_grant(const Entry& entry);
/// The hook of `internalTokens`.
Result<std::string> write_grant(Draft& draft, const Operation& operation);

std::string hash_of_token(std::string_view token);
/// `key` is in no topic, so neither the IL nor a backup of it gives the token away.
std::string service_token(std::string_view key, const Grant& grant);

/// Adds a line to `AFAudit` for each change of rights in the open transaction.
void audit_changes(Draft& draft);

}  // namespace af::il
