#include "reconcile/foreign_claims.hpp"

#include "base/text.hpp"
#include "reconcile/claims.hpp"
#include "reconcile/topics.hpp"
#include "spec/schema.hpp"
#include "spec/service.hpp"

namespace af::reconcile {

Transaction foreign_claims(const Catalog& catalog, const swarm::Snapshot& swarm) {
  constexpr std::size_t most_at_once = 10'000;
  std::map<std::string, Claim> fresh;
  const auto note = [&](std::string key, const Claim& claim) {
    if (fresh.size() < most_at_once && !catalog.is_claimed(key)) fresh.emplace(std::move(key), claim);
  };
  // Ours need not be told apart: their volumes were claimed with their specs.
  for (const auto& [name, service] : swarm.services) {
    for (const std::string& volume : spec::named_volumes(service.normal)) {
      note(claim_key(volume_sort, volume), {.foreign = true});
    }
    const std::string& stack = text_of(dig(service.normal, "Labels", spec::label::stack));
    if (contains(stack, "_") && stack.size() <= spec::longest_object_name && is_word(stack, "-_.")) {
      note(claim_key(stack_sort, stack), {stack});
    }
  }
  Transaction transaction;
  for (const auto& [key, claim] : fresh) {
    transaction.require(topic::claims, key, Condition::absent).put(topic::claims, key, to_text(claim));
  }
  return transaction;
}

}  // namespace af::reconcile
