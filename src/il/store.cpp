#include "il/store.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace af::il {
namespace {

bool is_receipt(const Event& event) {
  return is_hidden(event.topic);
}

std::size_t bytes_in(const Checkpoint& checkpoint) {
  std::size_t bytes = 0;
  for (const Checkpoint::Part& part : checkpoint.parts) {
    for (const EntryPtr& entry : part.entries) bytes += weight_of(*entry);
  }
  return bytes;
}

}  // namespace

Store::Store(Loop& loop, Storage& storage, Rules rules, StoreOptions options)
    : loop_(loop),
      storage_(storage),
      is_shared_(storage.is_shared()),
      options_(options),
      state_(std::move(rules)),
      watches_(state_, options.history_bytes) {
  Recovered recovered = storage_.recover();
  const Checkpoint& checkpoint = recovered.checkpoint;
  id_ = recovered.id;
  cursor_.epoch = recovered.epoch;
  stored_head_ = checkpoint.head;
  reserved_ = checkpoint.reserved;
  latest_time_ = checkpoint.time;
  bytes_in_checkpoint_ = bytes_in(checkpoint);
  if (checkpoint.head == 0) state_.seed();
  for (const Checkpoint::Part& part : checkpoint.parts) state_.restore(part);
  watches_.forget_until(checkpoint.history_floor);
  for (Batch& batch : recovered.log) absorb(std::move(batch), checkpoint.head);
  if (is_shared_) {
    used_ = cursor_.revision = std::max<Revision>(stored_head_, 1);
    storage_.follow(lifetime_.guard([this](Batch batch) { absorb(std::move(batch), 0); }));
  } else {
    // The restart is a revision of its own: it is the change in which VOLATILE values went.
    booted_ = used_ = cursor_.revision = std::max(stored_head_, reserved_) + 1;
    watches_.restarted_at(used_);
  }
  expire_receipts();
}

void Store::absorb(Batch batch, Revision already_applied) {
  stored_head_ = std::max(stored_head_, batch.head);
  reserved_ = std::max(reserved_, batch.reserved);
  used_ = std::max(used_, batch.head);
  for (Change& change : batch.changes) {
    if (change.revision > watches_.history_floor()) {
      const bool apply = change.revision > already_applied;
      publish(std::move(change), apply);
    }
  }
  if (batch.checkpoints) {
    bytes_since_checkpoint_ = 0;
    bytes_in_checkpoint_ = state_.bytes();
  }
}

void Store::publish(Change change, bool apply) {
  for (const Event& event : change.events) {
    if (!apply) break;
    state_.apply(event);
    bytes_since_checkpoint_ += weight_of(*event.entry);
    latest_time_ = std::max(latest_time_, event.entry->time);
  }
  cursor_.revision = change.revision;
  std::erase_if(change.events, is_receipt);
  watches_.publish(std::move(change), cursor_.epoch);
}

Checkpoint Store::copy(bool with_volatile) const {
  return {cursor_.revision, cursor_.revision, latest_time_, cursor_.revision, state_.parts(with_volatile)};
}

void Store::make_checkpoint() {
  bytes_since_checkpoint_ = 0;
  Checkpoint checkpoint{stored_head_, reserved_, latest_time_, watches_.history_floor(),
                        state_.parts(is_shared_)};
  bytes_in_checkpoint_ = bytes_in(checkpoint);
  storage_.checkpoint(std::move(checkpoint), lifetime_.guard([this](const Result<>& result) {
    checkpointing_ = false;
    if (!result) spdlog::warn("checkpoint failed; the log is kept: {}", result.error().message);
  }));
}

void Store::expire_receipts() {
  constexpr std::size_t most = limit::operations / 2;
  Transaction expiry;
  for (const char* topic : {receipts_topic, volatile_receipts_topic}) {
    for (const EntryPtr& receipt : state_.find(topic)->entries) {
      const bool expired = loop_.now() - receipt->time >= options_.receipt_lifetime;
      // The condition spares a slot that is used again meanwhile.
      if (expired && expiry.operations.size() < most) {
        expiry.require(topic, receipt->key, receipt->revision).erase(topic, receipt->key);
      }
    }
  }
  const bool more = expiry.operations.size() == most;
  if (!expiry.operations.empty()) {
    // If this fails, the next round meets the same receipts.
    submit({std::move(expiry), std::make_shared<const Principal>(Principal{"afd", Role::system}),
            [](const auto&) {}});
  }
  expiry_ = loop_.after(more ? std::chrono::seconds(1) : options_.receipt_lifetime / 10,
                        [this] { expire_receipts(); });
}

Store::Figures Store::figures() const {
  Figures figures = figures_;
  figures.revision = cursor_.revision;
  figures.topics = state_.find(std::string(topics_id))->entries.size();
  figures.bytes = state_.bytes();
  figures.watches = watches_.count();
  for (const auto& [id, topic] : state_.topics()) figures.keys += topic.entries.size();
  return figures;
}

}  // namespace af::il
