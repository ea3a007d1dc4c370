// A transaction's way through the store: evaluated into a batch, appended, applied and answered.
#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/text.hpp"
#include "il/store.hpp"

namespace af::il {
namespace {

/// How many revisions one append sets aside for VOLATILE writes.
constexpr Revision reserved_block = 10'000;
/// A batch takes no more transactions once it is this large.
constexpr std::size_t full_batch_bytes = std::size_t{8} << 20;
/// So many take about as long to evaluate and answer as a quick disk takes to sync.
constexpr std::size_t usual_batch = 32;

}  // namespace

void Store::submit(Submitted submitted) {
  const std::size_t value_bytes =
      submitted.writer->is_system() ? limit::request_bytes : options_.bounds.value_bytes;
  if (auto shaped = check_shape(submitted.transaction, value_bytes); !shaped) {
    submitted.done(shaped.error());
    return;
  }
  waiting_.push_back(std::move(submitted));
  if (looks_ahead_) return evaluate_waiting();
  const bool has_gathered = gathering_ && waiting_.size() >= expected_;
  if (std::exchange(busy_, true) && !has_gathered) return;
  gathering_ = nullptr;
  // Not at once: whatever else is ready in this turn of the loop shares the append.
  loop_.post(lifetime_.guard([this] { start_batch(); }));
}

Result<Commit> Store::evaluate_one(Draft& draft, const Submitted& submitted) const {
  if (submitted.granted != 0) {
    // An earlier transaction, or another node, may have revoked the token since it was admitted.
    const EntryPtr grant = draft.get(tokens_topic, submitted.writer->name);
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

void Store::evaluate_waiting() {
  if (!draft_) draft_.emplace(state_);
  latest_time_ = std::max(loop_.now(), latest_time_);
  // With a quick disk, one half of the calls in play is synced while the other is answered and comes back.
  const std::size_t in_play = batch_.size() + next_.members.size() + waiting_.size();
  const std::size_t most = is_shared_ || is_slow_ ? in_play : std::max(usual_batch, (in_play + 1) / 2);
  // Those that are caught up go by themselves, or they would wait again for the sake of later ones.
  const auto fits = [&](const Submitted& next) {
    if (next_.members.empty()) return true;
    return (next_.members.size() < most || next_.batch.changes.empty()) && next_.bytes < full_batch_bytes &&
           next.is_caught_up == next_.members.front().is_caught_up;
  };
  while (!waiting_.empty() && fits(waiting_.front())) evaluate_next();
}

void Store::evaluate_next() {
  Draft& draft = *draft_;
  Batch& batch = next_.batch;
  if (next_.members.empty()) {
    batch = {.head = used_, .reserved = promised_};
    next_.members.reserve(usual_batch);
    batch.changes.reserve(usual_batch);
  }
  Submitted& next = next_.members.emplace_back(std::move(waiting_.front()));
  waiting_.pop_front();
  draft.begin(batch.head + 1, latest_time_, *next.writer);
  next.result = evaluate_one(draft, next);
  next.change = {};
  if (next.result && next.transaction.dry_run) {
    std::ranges::copy_if(draft.events(), std::back_inserter(next.result->events), [&](const Event& event) {
      // What a held principal may change is within its reach, also where that is new.
      return may_read(state_, *next.writer, lower(state_.target_of(event.topic)));
    });
  }
  if (!next.result || next.transaction.dry_run || draft.events().empty()) return draft.abandon();
  Change persistent{++batch.head};
  next.change = {batch.head, draft.keep(persistent.events)};
  for (const Event& event : next.change.events) next_.bytes += weight_of(*event.entry);
  if (is_shared_) {
    batch.changes.push_back(next.change);
  } else if (!persistent.events.empty()) {
    batch.changes.push_back(std::move(persistent));
  } else if (batch.head > batch.reserved) {
    batch.reserved = batch.head + reserved_block;
  }
}

/// Those who have just been answered tend to come back at once. If each append took only those who had missed
/// the one before, it would serve half of them. So after a slow one, the next waits a moment for them.
bool Store::gather(std::size_t answered) {
  constexpr std::size_t crowd = 8;
  constexpr Duration slow = std::chrono::microseconds(800);
  constexpr Duration longest = std::chrono::milliseconds(2);
  const Duration took = loop_.instant() - append_began_;
  is_slow_ = took >= slow;
  if (answered < crowd || !is_slow_) return false;
  expected_ = waiting_.size() + answered;
  gathering_ = loop_.after(std::min(took / 2, longest), [this] {
    gathering_ = nullptr;
    busy_ = !waiting_.empty() || !next_.members.empty();
    if (busy_) start_batch();
  });
  return true;
}

void Store::start_batch() {
  if (next_.members.empty()) promised_ = reserved_;
  evaluate_waiting();
  hand_over();
  look_ahead();
}

void Store::hand_over() {
  Batch batch = std::move(next_.batch);
  batch_ = std::exchange(next_, {}).members;
  evaluated_after_ = std::exchange(used_, batch.head);
  promised_ = batch.reserved;
  // Others change a shared log at any time. And rights follow from the committed topics, not the draft's.
  if (is_shared_ || draft_->changes_topics()) draft_.reset();
  if (batch.changes.empty() && batch.reserved == reserved_) return confirm_batch();
  ++figures_.appends;
  batch.checkpoints =
      !checkpointing_ && bytes_since_checkpoint_ >= std::max(options_.checkpoint_bytes, bytes_in_checkpoint_);
  checkpointing_ |= batch.checkpoints;
  auto done = [this, appended = Batch{batch.head, batch.reserved, {}, batch.checkpoints}](
                  const AppendResult& result) { finish_batch(result, appended); };
  append_began_ = loop_.instant();
  storage_.append(stored_head_, std::move(batch), lifetime_.guard(done));
}

void Store::look_ahead() {
  looks_ahead_ = draft_.has_value();
  if (looks_ahead_) evaluate_waiting();
}

/// They are evaluated again, before all that came later.
void Store::take_back(std::vector<Submitted> members) {
  waiting_.insert(waiting_.begin(), std::make_move_iterator(members.begin()),
                  std::make_move_iterator(members.end()));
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
  looks_ahead_ = false;
  const bool has_grown = std::holds_alternative<Appended>(result) && appended.head != stored_head_;
  const bool gathers = has_grown && gather(batch.size());
  if (std::holds_alternative<Appended>(result)) {
    stored_head_ = appended.head;
    reserved_ = appended.reserved;
    const Revision last = used_;
    // First of all, so that the disk works while this batch is applied and answered.
    if (!next_.members.empty() && !gathers) hand_over();
    apply_batch(batch);
    if (draft_) draft_->forget_until(last);
    if (appended.checkpoints) make_checkpoint();
  } else {
    checkpointing_ &= !appended.checkpoints;
    draft_.reset();
    take_back(std::exchange(next_, {}).members);
    if (const auto* overtaken = std::get_if<Overtaken>(&result)) {
      for (const Batch& missed : overtaken->missed) absorb(missed, 0);
      take_back(std::exchange(batch, {}));
    } else {
      fail_batch(batch, std::get<Error>(result));
    }
  }
  if (batch_.empty() && next_.members.empty()) draft_.reset();
  busy_ = gathers || !batch_.empty() || !waiting_.empty();
  if (!batch_.empty()) {
    look_ahead();
  } else if (busy_ && !gathers) {
    // One that is caught up may end at once, and its answers must not overtake these.
    waiting_.front().is_caught_up ? loop_.post(lifetime_.guard([this] { start_batch(); })) : start_batch();
  }
  figures_.transactions += batch.size();
  for (Submitted& each : batch) each.done(std::move(each.result));
}

void Store::apply_batch(std::vector<Submitted>& members) {
  for (Submitted& each : members) {
    if (!each.change.events.empty()) publish(std::move(each.change), true);
    if (!each.result) continue;
    Cursor& cursor = each.result->cursor;
    cursor = {cursor_.epoch, cursor.revision != 0 ? cursor.revision : cursor_.revision};
  }
}

void Store::fail_batch(std::vector<Submitted>& members, const Error& error) {
  ++figures_.failed_appends;
  // If the batch did land, no VOLATILE write may be shown ahead of it: the next one must meet the log.
  if (error.code == Code::in_doubt && !is_shared_) reserved_ = 0;
  for (Submitted& each : members) {
    // The answer from a receipt that was stored before still holds.
    if (each.result && each.result->repeated && each.result->cursor.revision <= evaluated_after_) {
      each.result->cursor.epoch = cursor_.epoch;
    } else {
      each.result = error;
    }
  }
}

}  // namespace af::il
