#include "afd/leadership.hpp"

#include <spdlog/spdlog.h>

#include "base/crypto.hpp"
#include "base/json.hpp"
#include "il/forwarding_client.hpp"
#include "reconcile/topics.hpp"

namespace af::afd {
namespace {

constexpr const char* claim_key = "reconciler";

class FencedClient final : public il::ForwardingClient {
 public:
  FencedClient(std::unique_ptr<Client> inner, const Revision& term)
      : ForwardingClient(std::move(inner)), term_(term) {}

  void commit(Transaction transaction, Done<Commit> done) override {
    inner().commit(std::move(transaction.require(reconcile::topic::leader, claim_key, term_)),
                   std::move(done));
  }

 private:
  const Revision& term_;
};

}  // namespace

Leadership::Leadership(Loop& loop, il::Store& store, std::string node, std::function<void(bool)> on_role)
    : loop_(loop),
      store_(store),
      node_(std::move(node)),
      run_(random_hex(8)),
      on_role_(std::move(on_role)),
      client_(store.connect({"afd", il::Role::system})),
      fenced_(std::make_unique<FencedClient>(store.connect({"reconciler", il::Role::system}), term_)) {
  watch_ = client_->watch({{reconcile::topic::leader}, claim_key},
                          [this](const Result<Update>& update) { note(*update); });
}

std::string Leadership::holder_in(const il::State& state) {
  const EntryPtr claim = state.get(reconcile::topic::leader, claim_key);
  return claim ? text_of(dig(json_of(claim->value), "Node")) : "";
}

void Leadership::note(const Update& update) {
  claim_seen_ = loop_.instant();
  if (update.events.empty()) return;
  const Entry& claim = *update.events.back().entry;
  const bool leads = dig(json_of(claim.value), "Run") == run_;
  const bool has_changed = leads != (term_ == claim_);
  claim_ = claim.revision;
  term_ = leads ? claim_ : 1;
  has_led_ |= leads;
  if (update.snapshot) return;
  if (has_changed) spdlog::info(leads ? "this node leads" : "another node has taken the lead");
  on_role_(leads);
}

void Leadership::confirm(Done<> done) {
  store_.catch_up(lifetime_.guard([this, term = term_, done = std::move(done)](const Result<>& caught_up) {
    done(!caught_up || term == claim_ ? caught_up
                                      : Error{Code::unavailable, "another node has taken the lead"});
  }));
}

void Leadership::consider(const etcd::Roster& roster) {
  // An older reading may lack the very node that has made the claim.
  if (term_ == claim_ || is_claiming_ || roster.asked() < claim_seen_) return;
  const std::string holder = holder_in(store_.state());
  // The lock on the data folder shows that an earlier run of this node has ended.
  const bool is_vacant = (holder == node_ && !has_led_) || !roster.is_up(holder) ||
                         !roster.members().at(holder).member.reconciles;
  // A leader without an engine can only say Unknown.
  const auto has_engine = [&](const std::string& node) {
    return roster.is_up(node) && roster.members().at(node).member.has_engine;
  };
  if (!is_vacant && (has_engine(holder) || !has_engine(node_))) {
    if (roster.members().at(holder).has_beaten) on_role_(false);
    return;
  }
  is_claiming_ = true;
  Transaction claim;
  claim.require(reconcile::topic::leader, claim_key, claim_)
      .put(reconcile::topic::leader, claim_key, dump({{"Node", node_}, {"Run", run_}}));
  client_->commit(std::move(claim), lifetime_.guard([this](const auto&) {
    is_claiming_ = false;
    on_role_(term_ == claim_);
  }));
}

}  // namespace af::afd
