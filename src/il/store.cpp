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

void Store::submit(Submitted submitted) {
  const std::size_t value_bytes =
      submitted.writer->is_system() ? limit::request_bytes : options_.bounds.value_bytes;
  if (auto shaped = check_shape(submitted.transaction, value_bytes); !shaped) {
    submitted.done(shaped.error());
    return;
  }
  waiting_.push_back(std::move(submitted));
  const bool has_gathered = gathering_ && waiting_.size() >= expected_;
  if (std::exchange(busy_, true) && !has_gathered) return;
  gathering_ = nullptr;
  // Not at once: whatever else is ready in this turn of the loop shares the append.
  loop_.post(lifetime_.guard([this] { start_batch(); }));
}

Result<Commit> Store::evaluate_one(Draft& draft, const Submitted& submitted) const {
  if (submitted.granted != 0) {
    // Another node may have revoked the token before this one admitted it.
    const EntryPtr grant = state_.get(tokens_topic, submitted.writer->name);
    if (!grant || grant->revision != submitted.granted) {
      return Error{Code::unauthenticated, "The token was revoked, or its rights have changed."};
    }
  }
  try {
    return evaluate(draft, submitted.transaction, options_.bounds, booted_);
  } catch (const std::exception& error) {
    // A fault in a hook costs its transaction, not the IL.
    spdlog::error("a transaction could not be evaluated: {}", printable(error.what()));
    return Error{Code::unavailable,
                 "afd failed on this transaction, and applied none of it. Its log has the cause."};
  }
}

Batch Store::evaluate_batch() {
  Draft draft(state_);
  evaluated_after_ = used_;
  Batch batch{.head = used_, .reserved = reserved_};
  const Time time = std::max(loop_.now(), latest_time_);
  batch_.reserve(std::min<std::size_t>(waiting_.size(), 1024));
  batch.changes.reserve(batch_.capacity());
  // Those that are caught up go by themselves, or they would wait again for the sake of later ones.
  const bool is_caught_up = waiting_.front().is_caught_up;
  for (std::size_t bytes = 0;
       !waiting_.empty() && bytes < full_batch_bytes && waiting_.front().is_caught_up == is_caught_up;
       waiting_.pop_front()) {
    Submitted& next = batch_.emplace_back(std::move(waiting_.front()));
    draft.begin(batch.head + 1, time, *next.writer);
    next.result = evaluate_one(draft, next);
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
    if (is_shared_) {
      batch.changes.push_back(next.change);
    } else if (!persistent.events.empty()) {
      batch.changes.push_back(std::move(persistent));
    } else if (batch.head > batch.reserved) {
      batch.reserved = batch.head + reserved_block;
    }
  }
  return batch;
}

/// Those who have just been answered tend to come back at once. If each append took only those who had missed
/// the one before, it would serve half of them. So after a slow one, the next waits a moment for them.
bool Store::gather(std::size_t answered) {
  constexpr std::size_t crowd = 8;
  constexpr Duration slow = std::chrono::microseconds(800);
  constexpr Duration longest = std::chrono::milliseconds(2);
  const Duration took = loop_.instant() - append_began_;
  if (answered < crowd || took < slow) return false;
  expected_ = waiting_.size() + answered;
  gathering_ = loop_.after(std::min(took / 2, longest), [this] {
    gathering_ = nullptr;
    busy_ = !waiting_.empty();
    if (busy_) start_batch();
  });
  return true;
}

void Store::start_batch() {
  Batch batch = evaluate_batch();
  used_ = batch.head;
  if (batch.changes.empty() && batch.reserved == reserved_) return confirm_batch();
  ++figures_.appends;
  batch.checkpoints =
      !checkpointing_ && bytes_since_checkpoint_ >= std::max(options_.checkpoint_bytes, bytes_in_checkpoint_);
  auto done = [this, appended = Batch{batch.head, batch.reserved, {}, batch.checkpoints}](
                  const AppendResult& result) { finish_batch(result, appended); };
  append_began_ = loop_.instant();
  storage_.append(stored_head_, std::move(batch), lifetime_.guard(done));
}

/// For a batch that needs no append. Its answers hold only if the state that they come from was current.
void Store::confirm_batch() {
  const auto finish = [this](const AppendResult& result) { finish_batch(result, {stored_head_, reserved_}); };
  if (!is_shared_) return loop_.post(lifetime_.guard([finish] { finish(Appended{}); }));
  if (batch_.front().is_caught_up) return finish(Appended{});
  storage_.catch_up(lifetime_.guard([this, finish, head = stored_head_](const Result<>& caught_up) {
    if (!caught_up) return finish(caught_up.error());
    for (Submitted& each : batch_) each.is_caught_up = true;
    finish(head == stored_head_ ? AppendResult(Appended{}) : Overtaken{});
  }));
}

void Store::finish_batch(const AppendResult& result, const Batch& appended) {
  std::vector<Submitted> batch = std::exchange(batch_, {});
  const bool has_grown = std::holds_alternative<Appended>(result) && appended.head != stored_head_;
  if (const auto* overtaken = std::get_if<Overtaken>(&result)) {
    for (const Batch& missed : overtaken->missed) absorb(missed, 0);
    waiting_.insert(waiting_.begin(), std::make_move_iterator(batch.begin()),
                    std::make_move_iterator(batch.end()));
    batch.clear();
  } else if (const auto* error = std::get_if<Error>(&result)) {
    ++figures_.failed_appends;
    // If the batch did land, no VOLATILE write may be shown ahead of it: the next one must meet the log.
    if (error->code == Code::in_doubt && !is_shared_) reserved_ = 0;
    for (Submitted& each : batch) {
      // The answer from a receipt that was stored before still holds.
      if (each.result && each.result->repeated && each.result->cursor.revision <= evaluated_after_) {
        each.result->cursor.epoch = cursor_.epoch;
      } else {
        each.result = *error;
      }
    }
  } else {
    stored_head_ = appended.head;
    reserved_ = appended.reserved;
    for (Submitted& each : batch) {
      if (!each.change.events.empty()) publish(std::move(each.change), true);
      if (!each.result) continue;
      Cursor& cursor = each.result->cursor;
      cursor = {cursor_.epoch, cursor.revision != 0 ? cursor.revision : cursor_.revision};
    }
    if (appended.checkpoints) make_checkpoint();
  }
  const bool gathers = has_grown && gather(batch.size());
  busy_ = gathers || !waiting_.empty();
  if (busy_ && !gathers) {
    // The next batch goes first, so that the disk works while the answers are written. But one that is caught
    // up may end at once, and its answers must not overtake these.
    waiting_.front().is_caught_up ? loop_.post(lifetime_.guard([this] { start_batch(); })) : start_batch();
  }
  figures_.transactions += batch.size();
  for (Submitted& each : batch) each.done(std::move(each.result));
}

Checkpoint Store::copy(bool with_volatile) const {
  return {cursor_.revision, cursor_.revision, latest_time_, cursor_.revision, state_.parts(with_volatile)};
}

void Store::make_checkpoint() {
  bytes_since_checkpoint_ = 0;
  Checkpoint checkpoint{stored_head_, reserved_, latest_time_, watches_.history_floor(),
                        state_.parts(is_shared_)};
  checkpointing_ = true;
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
    for (const EntryPtr& receipt : state_.find(lower(topic))->entries) {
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
