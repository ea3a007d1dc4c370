#include "etcd/heartbeat.hpp"

namespace af::etcd {
namespace {

constexpr Duration members_kept = std::chrono::hours(1);

}  // namespace

Heartbeat::Heartbeat(Loop& loop, Client& client, Upkeep& upkeep, Layout layout, Listener listener)
    : loop_(loop),
      client_(client),
      upkeep_(upkeep),
      layout_(std::move(layout)),
      listener_(std::move(listener)) {
  timer_ = loop_.after({}, [this] { beat(true); });
}

void Heartbeat::beat(bool writes) {
  Txn txn;
  if (writes) {
    const Member self = listener_.describe_self();
    txn.then.emplace_back(Get{{layout_.member(self.id)}});
    txn.then.emplace_back(Put{layout_.member(self.id), to_text(self)});
    for (const auto& [id, seen] : roster_.members()) {
      // Or this node has taken its place, with a new data folder.
      const bool is_replaced =
          !roster_.is_up(id) && seen.member.url == self.url && seen.member.name == self.name;
      if (id != self.id && (is_replaced || roster_.silence_of(seen) > members_kept)) {
        txn.then.emplace_back(Erase{{layout_.member(id)}});
      }
    }
  }
  txn.then.insert(txn.then.end(), {Get{{layout_.secrets()}}, Get{layout_.members()}});
  client_.run(txn, [this, writes, asked = loop_.instant()](const Result<TxnResult>& result) {
    if (has_left_) return;
    if (!result && result.error().code == Code::storage_full) {
      upkeep_.make_room();
      return beat(false);
    }
    timer_ = loop_.after(asked + heartbeat_interval - loop_.instant(), [this] { beat(true); });
    if (!result) return;
    if (writes) look_for_twin(result->found[0], result->revision);
    roster_.update(result->found.back(), asked, loop_.instant());
    const Pairs& secrets = result->found[result->found.size() - 2];
    listener_.on_reading(secrets.empty() ? 0 : secrets[0].revision);
  });
}

/// Two nodes under one id would keep each other's lease alive. The one that came later ends.
void Heartbeat::look_for_twin(const Pairs& own, std::int64_t written) {
  constexpr int first_beats = 6;
  const bool is_foreign =
      std::exchange(written_, written) != (own.empty() ? 0 : own[0].revision) && !own.empty();
  if (++beats_ > first_beats) return;
  foreign_beats_ += is_foreign ? 1 : 0;
  if (foreign_beats_ < first_beats - 1) return;
  throw std::runtime_error(
      "another afd runs from a copy of this data folder. Delete node.json here, and this one joins as a new "
      "node");
}

void Heartbeat::leave(const std::function<void()>& then) {
  has_left_ = true;
  timer_ = loop_.after(std::chrono::seconds(1), then);
  client_.run({.then = {Erase{{layout_.member(listener_.describe_self().id)}}}},
              [then](const auto&) { then(); });
}

}  // namespace af::etcd
