#include "reconcile/claims.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "reconcile/topics.hpp"
#include "spec/privilege.hpp"
#include "spec/service.hpp"

namespace af::reconcile {
namespace {

void set_claim(il::Draft& draft, const std::string& key, Claim claim) {
  const std::optional<Claim> stored = parse_claim(draft.get(topic::claims, key));
  claim.privileged |= stored && stored->privileged;
  claim.vouched |= stored && stored->vouched;
  if (stored == claim && stored->privileged == claim.privileged && stored->vouched == claim.vouched) return;
  draft.put(topic::claims, key, to_text(claim));
}

bool is_privileged(il::Draft& draft, spec::Document service) {
  service.normal.erase("Adopt");
  return draft.get(topic::roles, service.name) || !spec::check_unprivileged(service);
}

bool fits_any(const std::vector<std::string>& patterns, std::string_view name) {
  return std::ranges::any_of(patterns,
                             [&](const std::string& pattern) { return il::matches(pattern, name); });
}

}  // namespace

std::string claim_key(std::string_view sort, const std::string& name) {
  // Swarm takes two names that differ in letter case for one. A volume's is the node's, and has passed no
  // check.
  return std::string(sort) + "/" + (sort == volume_sort ? url_encode(name.substr(0, 300)) : lower(name));
}

std::string to_text(const Claim& claim) {
  return dump({{"Stack", claim.stack},
               {"Service", claim.service},
               {"Privileged", claim.privileged},
               {"Vouched", claim.vouched},
               {"Foreign", claim.foreign}});
}

std::optional<Claim> parse_claim(const EntryPtr& entry) {
  if (!entry) return std::nullopt;
  const Json stored = json_of(entry->value);
  return Claim{text_of(dig(stored, "Stack")), text_of(dig(stored, "Service")),
               dig(stored, "Privileged") == true, dig(stored, "Vouched") == true,
               dig(stored, "Foreign") == true};
}

Claim claim_of(const spec::Document& service) {
  return {service.stack, service.stack.empty() ? service.name : ""};
}

std::vector<std::pair<std::string, std::string>> things_used_by(const Json& service) {
  std::vector<std::pair<std::string, std::string>> things;
  for (std::string& name : spec::named_volumes(service)) things.emplace_back(volume_sort, std::move(name));
  for (const spec::Kind kind : spec::object_kinds) {
    for (std::string& name : spec::references(service, kind)) {
      things.emplace_back(spec::name_of(kind), std::move(name));
    }
  }
  return things;
}

std::string prefix_for(const Claim& holder) {
  return (holder.stack.empty() ? holder.service : holder.stack) + "_";
}

std::string holder_text(const Claim& claim) {
  return !claim.stack.empty()     ? "the stack " + claim.stack
         : !claim.service.empty() ? "the service " + claim.service
                                  : "no stack";
}

void stake_claims(il::Draft& draft, const spec::Document& service) {
  const Claim own = claim_of(service);
  const std::string own_key = claim_key(spec::name_of(spec::Kind::service), service.name);
  const std::optional<Claim> before = parse_claim(draft.get(topic::claims, own_key));
  set_claim(draft, own_key, own);
  for (const auto& [sort, name] : things_used_by(service.normal)) {
    const std::optional<Claim> claim = parse_claim(draft.get(topic::claims, claim_key(sort, name)));
    // A service that an admin moves to another stack brings its data along.
    const bool moves = claim && claim == before && draft.writer().is_admin() &&
                       (sort == volume_sort || claim->stack.empty());
    Claim next = !claim || *claim == Claim{} || moves ? own : *claim;
    // A network leads no further than to the service's ports.
    next.privileged = sort != "Network" && draft.writer().is_admin() && is_privileged(draft, service);
    set_claim(draft, claim_key(sort, name), next);
  }
}

void stake_claim(il::Draft& draft, spec::Kind kind, const std::string& name, const std::string& stack) {
  const std::string key = claim_key(spec::name_of(kind), name);
  Claim claim = stack.empty() ? parse_claim(draft.get(topic::claims, key)).value_or(Claim{}) : Claim{stack};
  claim.vouched = kind == spec::Kind::network && draft.writer().is_admin();
  set_claim(draft, key, claim);
}

bool reaches(const il::Principal& principal, const std::string& name, const Claim& claim) {
  if (!principal.is_held()) return true;
  if (!claim.stack.empty()) return fits_any(principal.stacks, claim.stack);
  if (!claim.service.empty()) return fits_any(principal.services, claim.service);
  for (std::size_t end = name.find('_'); end != std::string::npos; end = name.find('_', end + 1)) {
    if (fits_any(principal.services, std::string_view(name).substr(0, end))) return true;
  }
  return false;
}

bool reaches_service(const il::Principal& principal, const std::string& name, const Claim& claim) {
  return fits_any(principal.services, name) || reaches(principal, name, claim);
}

}  // namespace af::reconcile
