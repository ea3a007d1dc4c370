#include "gateway/gate.hpp"

#include "base/crypto.hpp"
#include "base/units.hpp"

namespace af::gateway {

Gate::Gate(Loop& loop, il::Store& store, Setup setup)
    : loop_(loop),
      store_(store),
      setup_(std::move(setup)),
      admin_(caller_for({"admin", il::Role::admin})),
      client_(store.connect({"afd", il::Role::system})),
      watch_(client_->watch({{il::tokens_topic}}, [this](const Result<Update>& update) { apply(*update); })) {
  dismiss_expired();
}

CallerPtr Gate::caller_for(const il::Principal& principal) const {
  auto caller =
      std::make_shared<Caller>(Caller{store_, store_.prepared(principal), store_.connect(principal)});
  if (setup_.wrap) caller->client = setup_.wrap(std::move(caller->client), caller->principal);
  return caller;
}

Result<CallerPtr> Gate::admit(std::string_view token) const {
  if (equal_secrets(token, setup_.admin_token)) return admin_;
  const auto found = by_hash_.find(il::hash_of_token(token));
  if (found == by_hash_.end()) {
    return Error{Code::unauthenticated,
                 std::string(token.empty() ? "A token is needed" : "The token is wrong, or was revoked") +
                     ". Send one as \"Authorization: Bearer\" or as the password of Basic. The admin's is in "
                     "admin.token, in afd's data folder."};
  }
  const Holder& holder = found->second;
  if (holder.expires == Time{} || (loop_.now() < holder.expires && !holder.caller->is_dismissed)) {
    return holder.caller;
  }
  return Error{Code::unauthenticated, "The token expired at " + format_time(holder.expires) + "."};
}

void Gate::apply(const Update& update) {
  bool dismisses = false;
  for (const Event& event : update.events) {
    if (const auto known = hashes_.extract(event.entry->key)) {
      const auto holder = by_hash_.extract(known.mapped());
      if (holder) dismisses = holder.mapped().caller->is_dismissed = true;
    }
    if (event.kind != Event::Kind::put) continue;
    const il::Grant grant = il::parse_grant(*event.entry);
    const std::string hash =
        grant.hash.empty() ? il::hash_of_token(il::service_token(setup_.key, grant)) : grant.hash;
    if (by_hash_.try_emplace(hash, Holder{caller_for(grant.principal), grant.expires}).second) {
      hashes_[event.entry->key] = hash;
    }
  }
  if (dismisses && setup_.on_dismissal) setup_.on_dismissal();
}

void Gate::dismiss_expired() {
  bool dismisses = false;
  // Timers do not follow the clock when that is set.
  Time next = loop_.now() + std::chrono::seconds(1);
  for (auto& [hash, holder] : by_hash_) {
    if (holder.expires == Time{} || holder.caller->is_dismissed) continue;
    if (loop_.now() < holder.expires) {
      next = std::min(next, holder.expires);
    } else {
      holder.caller->is_dismissed = dismisses = true;
    }
  }
  timer_ = loop_.after(next - loop_.now(), [this] { dismiss_expired(); });
  if (dismisses && setup_.on_dismissal) setup_.on_dismissal();
}

}  // namespace af::gateway
