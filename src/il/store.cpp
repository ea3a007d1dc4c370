#include "il/store.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/text.hpp"

namespace af::il {
namespace {

/// How many revisions one append sets aside for VOLATILE writes.
constexpr Revision reserved_block = 10'000;
/// A batch takes no more transactions once it is this large.
constexpr std::size_t full_batch_bytes = std::size_t{8} << 20;

bool is_receipt(const Event& event) {
  return event.topic == receipts_topic || event.topic == volatile_receipts_topic;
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
      options_(options),
      state_(std::move(rules)),
      watches_(state_, options.history_bytes) {
  Recovered recovered = storage_.recover();
  const Checkpoint& checkpoint = recovered.checkpoint;
  id_ = recovered.id;
  cursor_.epoch = recovered.epoch;
  checkpointed_head_ = stored_head_ = checkpoint.head;
  reserved_ = checkpoint.reserved;
  latest_time_ = checkpoint.time;
  bytes_in_checkpoint_ = bytes_in(checkpoint);
  if (checkpoint.head == 0) state_.seed();
  for (const Checkpoint::Part& part : checkpoint.parts) state_.restore(part);
  watches_.forget_until(checkpoint.history_floor);
  for (Batch& batch : recovered.log) absorb(std::move(batch), checkpoint.head);
  // The restart is a revision of its own: it is the change in which VOLATILE values went.
  booted_ = used_ = cursor_.revision = std::max(stored_head_, reserved_) + 1;
  watches_.restarted_at(used_);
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

void Store::submit(Submitted submitted) {
  const std::size_t value_bytes =
      submitted.writer->is_system() ? limit::request_bytes : options_.bounds.value_bytes;
  if (auto shaped = check_shape(submitted.transaction, value_bytes); !shaped) {
    submitted.done(shaped.error());
    return;
  }
  waiting_.push_back(std::move(submitted));
  if (std::exchange(busy_, true)) return;
  // Not at once: whatever else is ready in this turn of the loop shares the append.
  loop_.post(lifetime_.guard([this] { start_batch(); }));
}

Batch Store::evaluate_batch() {
  Draft draft(state_);
  Batch batch{.head = used_, .reserved = reserved_};
  const Time time = std::max(loop_.now(), latest_time_);
  for (std::size_t bytes = 0; !waiting_.empty() && bytes < full_batch_bytes; waiting_.pop_front()) {
    Submitted& next = batch_.emplace_back(std::move(waiting_.front()));
    draft.begin(batch.head + 1, time, *next.writer);
    try {
      next.result = evaluate(draft, next.transaction, options_.bounds, booted_);
    } catch (const std::exception& error) {
      // A fault in a hook costs its transaction, not the IL.
      spdlog::error("a transaction could not be evaluated: {}", printable(error.what()));
      next.result = Error{Code::unavailable,
                          "afd failed on this transaction, and applied none of it. Its log has the cause."};
    }
    next.change = {};
    if (next.result && next.transaction.dry_run) {
      std::ranges::copy_if(draft.events(), std::back_inserter(next.result->events), [&](const Event& event) {
        const std::string id = lower(event.topic);
        const BuiltIn* built_in = state_.built_in(id);
        // What a held principal may change is within its reach, also where that is new.
        return may_read(state_, *next.writer,
                        built_in == nullptr || built_in->acts_on.empty() ? id : lower(built_in->acts_on));
      });
    }
    if (!next.result || next.transaction.dry_run || draft.events().empty()) {
      draft.abandon();
      continue;
    }
    Change persistent{++batch.head};
    next.change = {batch.head, draft.keep(persistent.events)};
    for (const Event& event : next.change.events) bytes += weight_of(*event.entry);
    if (!persistent.events.empty()) {
      batch.changes.push_back(std::move(persistent));
    } else if (batch.head > batch.reserved) {
      batch.reserved = batch.head + reserved_block;
    }
  }
  return batch;
}

void Store::start_batch() {
  Batch batch = evaluate_batch();
  used_ = batch.head;
  if (batch.changes.empty() && batch.reserved == reserved_) {
    loop_.post(lifetime_.guard([this] { finish_batch(Appended{}, stored_head_, reserved_); }));
    return;
  }
  ++figures_.appends;
  auto done = [this, head = batch.head, reserved = batch.reserved](const AppendResult& result) {
    finish_batch(result, head, reserved);
  };
  storage_.append(stored_head_, std::move(batch), lifetime_.guard(done));
}

void Store::finish_batch(const AppendResult& result, Revision head, Revision reserved) {
  std::vector<Submitted> batch = std::exchange(batch_, {});
  if (const auto* overtaken = std::get_if<Overtaken>(&result)) {
    for (const Batch& missed : overtaken->missed) absorb(missed, 0);
    waiting_.insert(waiting_.begin(), std::make_move_iterator(batch.begin()),
                    std::make_move_iterator(batch.end()));
    batch.clear();
  } else if (const auto* error = std::get_if<Error>(&result)) {
    ++figures_.failed_appends;
    // If the batch did land, no VOLATILE write may be shown ahead of it: the next one must meet the log.
    if (error->code == Code::in_doubt) reserved_ = 0;
    for (Submitted& each : batch) each.result = *error;
  } else {
    stored_head_ = head;
    reserved_ = reserved;
    for (Submitted& each : batch) {
      if (!each.change.events.empty()) publish(std::move(each.change), true);
      if (!each.result) continue;
      Cursor& cursor = each.result->cursor;
      cursor = {cursor_.epoch, cursor.revision != 0 ? cursor.revision : cursor_.revision};
    }
    checkpoint_if_due();
  }
  // The next batch goes first, so that the disk works while the answers are written.
  busy_ = !waiting_.empty();
  if (busy_) start_batch();
  figures_.transactions += batch.size();
  for (Submitted& each : batch) each.done(std::move(each.result));
}

void Store::checkpoint_if_due() {
  if (checkpointing_ || bytes_since_checkpoint_ < std::max(options_.checkpoint_bytes, bytes_in_checkpoint_)) {
    return;
  }
  bytes_since_checkpoint_ = 0;
  if (std::exchange(checkpointed_head_, stored_head_) == stored_head_) return;
  Checkpoint checkpoint{stored_head_, reserved_, latest_time_, watches_.history_floor(),
                        state_.persistent_parts()};
  checkpointing_ = true;
  bytes_in_checkpoint_ = bytes_in(checkpoint);
  storage_.checkpoint(std::move(checkpoint), lifetime_.guard([this](const Result<>& result) {
    checkpointing_ = false;
    if (!result) spdlog::warn("checkpoint failed; the log is kept: {}", result.error().message);
  }));
}

void Store::expire_receipts() {
  Transaction expiry;
  for (const char* topic : {receipts_topic, volatile_receipts_topic}) {
    for (const auto& [key, receipt] : state_.find(lower(topic))->entries) {
      const bool expired = loop_.now() - receipt->time >= options_.receipt_lifetime;
      if (expired && expiry.operations.size() < limit::operations) expiry.erase(topic, key);
    }
  }
  const bool more = expiry.operations.size() == limit::operations;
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
