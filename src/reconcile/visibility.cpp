#include "reconcile/visibility.hpp"

#include "base/text.hpp"
#include "reconcile/claims.hpp"
#include "reconcile/topics.hpp"
#include "reconcile/trial.hpp"

namespace af::reconcile {
namespace {

bool shows_name(const il::State& state, const il::Principal& principal, spec::Kind kind,
                const std::string& name) {
  const std::optional<Claim> claim =
      parse_claim(state.get(topic::claims, claim_key(spec::name_of(kind), name)));
  if (kind != spec::Kind::service) return !claim || reaches(principal, name, *claim);
  // A state without a claim is that of an Orphaned service.
  return claim ? reaches_service(principal, name, *claim) : !state.get(topic::current, name);
}

}  // namespace

bool shows_key(spec::Kind kind, const il::State& state, const il::Principal& principal,
               const std::string& key, const Entry*) {
  return shows_name(state, principal, kind, key.substr(0, key.find('/')));
}

bool shows_event(const il::State& state, const il::Principal& principal, const std::string&,
                 const Entry* line) {
  if (line == nullptr || line->value.empty()) return true;
  // A service is there by its name, and anything else as KIND/NAME.
  const std::vector<std::string> parts = split(text_of(dig(json_of(line->value), "Name")), '/');
  const auto kind = parts.size() == 1 ? spec::Kind::service : spec::kind_of({{"Kind", parts[0]}});
  return kind && state.get(topic::claims, claim_key(spec::name_of(*kind), parts.back())) &&
         shows_name(state, principal, *kind, parts.back());
}

bool shows_test_result(const il::State& state, const il::Principal& principal, const std::string& key,
                       const Entry* result) {
  if (const std::string prefix = trial_key(""); key.starts_with(prefix)) {
    return shows_name(state, principal, spec::Kind::service, key.substr(prefix.size()));
  }
  return result == nullptr || result->writer == principal.name;
}

}  // namespace af::reconcile
