#pragma once

#include <optional>
#include <string>

#include "il/draft.hpp"
#include "spec/document.hpp"

// Whose each name is. A claim outlasts what it names, because a volume's data and a service's history do.
namespace af::reconcile {

/// A value of `AFClaims`; a stored format. With neither member, the name is in no stack and not yet used.
struct Claim {
  std::string stack;
  /// Without a stack: the service that it is, or that used it first.
  std::string service;
  /// A service that only an admin may write has used it, and so it may lead to all that this service could
  /// reach.
  bool privileged = false;
  /// An admin has declared this network, so it may be one that the swarm has from others.
  bool vouched = false;
  /// A service that this IL does not manage had this volume first. It is nobody's until an admin uses it.
  bool foreign = false;

  /// Of their holders.
  bool operator==(const Claim& other) const { return stack == other.stack && service == other.service; }
};

inline constexpr std::string_view volume_sort = "Volume";
/// For a stack that the swarm has had, and whose name could be taken for a thing of another: `shop_eu`.
inline constexpr std::string_view stack_sort = "Stack";

/// `sort` is one of those, or the name of a kind.
std::string claim_key(std::string_view sort, const std::string& name);
std::string to_text(const Claim& claim);
std::optional<Claim> parse_claim(const EntryPtr& entry);
Claim claim_of(const spec::Document& service);

/// The volumes, networks, configs and secrets that a service names, each as its sort and its name.
std::vector<std::pair<std::string, std::string>> things_used_by(const Json& service);

/// How the names of a holder's things begin, unless an admin has named them.
std::string prefix_for(const Claim& holder);
std::string holder_text(const Claim& claim);

/// Claims the service's name, and whatever it uses that nobody has yet.
void stake_claims(il::Draft& draft, const spec::Document& service);
void stake_claim(il::Draft& draft, spec::Kind kind, const std::string& name, const std::string& stack);

/// Whether a principal that may be held to some deployments reaches what has this name and claim.
bool reaches(const il::Principal& principal, const std::string& name, const Claim& claim);
/// A service is also reached by its name, whichever stack it is in.
bool reaches_service(const il::Principal& principal, const std::string& name, const Claim& claim);

}  // namespace af::reconcile
