#include "etcd/log.hpp"

#include <fmt/format.h>

#include "base/crypto.hpp"
#include "base/text.hpp"
#include "storage/codec.hpp"

namespace af::etcd {
namespace {

using namespace std::chrono_literals;

constexpr Duration log_tick = 500ms;
/// The watch carries heartbeats too, so one that is quiet for this many ticks is dead.
constexpr int most_quiet_ticks = 3;
/// How long the watch gets to bring a record that is known to exist.
constexpr Duration watch_patience = 20ms;
/// A read that finds them all under way waits for one to end, and then for its own.
constexpr int most_checks = 4;
/// A batch that takes longer to evaluate than another node takes to append.
constexpr std::size_t costly_bytes = 128 << 10;
/// Of records, each of which may have a megabyte.
constexpr std::int64_t pull_page = 16;

}  // namespace

Log::Log(Loop& loop, Client& client, Upkeep& upkeep, Layout layout, std::string node, il::Recovered recovered,
         Position position, Listener listener)
    : loop_(loop),
      client_(client),
      upkeep_(upkeep),
      layout_(std::move(layout)),
      node_(std::move(node)),
      recovered_(std::move(recovered)),
      listener_(std::move(listener)),
      position_(std::move(position)) {}

void Log::follow(const std::function<void(il::Batch)>& follower) {
  follower_ = follower;
  tick();
}

void Log::append(Revision /*expected_head*/, il::Batch batch, std::function<void(il::AppendResult)> done) {
  // The store has each record as soon as `position_` does, so that is the head which it expects.
  append_ = std::make_shared<Append>(Append{
      {{position_.epoch, batch.head, random_hex(8)}, position_.stamp, node_, 0, storage::encode_batch(batch)},
      std::move(done)});
  Record& record = append_->record;
  if (record.batch.size() > chunk_bytes) {
    record.chunks = (record.batch.size() + chunk_bytes - 1) / chunk_bytes;
  }
  if (!contact_) {
    return loop_.post(
        lifetime_.guard([this, append = append_, error = contact_.error()] { fail(append, error); }));
  }
  stage(append_);
}

Put Log::request_for_turn(Duration patience) const {
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(std::min<Duration>(patience, 30s));
  return {layout_.turn(), fmt::format("{} {}", node_, milliseconds.count())};
}

/// Long enough to evaluate the batch again and to store it. It ends with the append, so unless the node dies,
/// too much costs little.
Duration Log::patience_for(const Append& append) const {
  constexpr std::size_t bytes_a_millisecond = 2000;
  return 5ms * (1 << std::min(losses_, 9)) + 3 * evaluation_ +
         std::min<Duration>(1ms * (append.record.batch.size() / bytes_a_millisecond), 2s);
}

void Log::stage(const AppendPtr& append) {
  const Record& record = append->record;
  // With a record in the inbox it has lost already, and is told so once that is taken.
  if (append != append_ || append->is_in_line || !inbox_.empty()) return;
  if (const Duration wait = turns_.wait_of(node_, loop_.instant()); wait > Duration{}) {
    // The turn may be given back early.
    append->hold = loop_.after(std::min(wait, watch_patience), [this] { stage(AppendPtr(append_)); });
    return;
  }
  if (append->staged == record.chunks) return swap_head(append);
  Put chunk{layout_.chunk(record.position, append->staged),
            record.batch.substr(append->staged * chunk_bytes, chunk_bytes)};
  ++append->staged;
  client_.run({.tests = {{layout_.head(), Test::Is::equal, to_text(position_)}},
               .then = {std::move(chunk)},
               .is_bulky = true},
              [this, append](const Result<TxnResult>& result) {
                if (result) return result->held ? stage(append) : pull();
                const Error& error = result.error();
                fail(append, error.code == Code::in_doubt ? Error{Code::unavailable, error.message} : error);
              });
}

void Log::swap_head(const AppendPtr& append) {
  const Record& record = append->record;
  const Txn txn{{{layout_.head(), Test::Is::equal, to_text(position_)}},
                {Put{layout_.head(), to_text(record.position)},
                 Put{layout_.record(record.position.head), to_text(record)}},
                {Get{layout_.records_after(position_.head), 2}, request_for_turn(patience_for(*append))}};
  client_.run(txn, [this, append](Result<TxnResult> result) {
    if (append != append_) return;
    if (result && result->held) {
      inbox_.try_emplace(append->record.position.head,
                         Record{append->record.position, append->record.previous, node_});
      drain();
    } else if (result) {
      // If an earlier attempt went through, the first of these is its own.
      receive(std::move(result->found[0]));
      if (append == append_) pull();
    } else if (result.error().code == Code::storage_full) {
      // The very write that fills the quota is applied, although it gets this error.
      catch_up([this, append, error = result.error()](const Result<>& caught_up) {
        fail(append, caught_up ? error : Error{Code::in_doubt, caught_up.error().message});
      });
    } else {
      fail(append, result.error());
    }
  });
}

void Log::fail(const AppendPtr& append, const Error& error) {
  if (append != append_ || append->is_in_line || is_lost_) return;
  if (error.code == Code::storage_full) {
    upkeep_.make_room();
    return finish(Error{Code::storage_full, "etcd's quota is full. Nothing was written."});
  }
  // First, so that clients leave for another node rather than get this error.
  if (error.code != Code::forbidden) lose_contact(error);
  if (append != append_) return;
  finish(error.code == Code::in_doubt
             ? Error{Code::in_doubt, "The write may or may not have been stored: " + error.message}
             : Error{Code::unavailable, error.message});
}

void Log::finish(const il::AppendResult& result) {
  const AppendPtr ended = std::exchange(append_, nullptr);
  ended->hold = nullptr;
  const bool is_overtaken = std::holds_alternative<il::Overtaken>(result);
  if (is_overtaken && ended->staged > 0) {
    client_.run({.then = {Erase{layout_.chunks(ended->record.position)}}}, [](const auto&) {});
  }
  losses_ = is_overtaken ? losses_ + 1 : 0;
  const Instant began = loop_.instant();
  ended->done(result);
  evaluation_ = is_overtaken && append_ ? loop_.instant() - began : Duration{};
  if (append_) return;
  losses_ = 0;
  if (ended->is_in_line) client_.run({.then = {request_for_turn({})}}, [](const auto&) {});
}

/// A batch that is slow to evaluate, or keeps losing, gets in line and lets the others come to rest first.
/// Else it would be evaluated again for each record that comes.
void Log::overtake() {
  if (append_->is_in_line) return;
  const bool is_costly = append_->record.batch.size() > costly_bytes || evaluation_ > 5ms;
  if (!is_costly && losses_ < 4) return finish(il::Overtaken{});
  append_->is_in_line = true;
  append_->hold = nullptr;
  client_.run({.then = {request_for_turn(patience_for(*append_))}}, [this, append = append_](const auto&) {
    catch_up([this, append](const auto&) {
      if (append == append_) finish(il::Overtaken{});
    });
  });
}

void Log::checkpoint(il::Checkpoint checkpoint, Done<> done) {
  upkeep_.checkpoint(position_, std::move(checkpoint), done);
}

void Log::watch() {
  quiet_ticks_ = 0;
  watch_ = client_.watch(layout_.live(), [this](Result<Pairs> pairs) {
    if (!pairs) return watch_.reset();
    quiet_ticks_ = 0;
    pairs->empty() ? pull() : receive(std::move(*pairs));
  });
}

void Log::receive(Pairs pairs) {
  const Instant now = loop_.instant();
  for (Pair& pair : pairs) {
    if (pair.key == layout_.turn()) {
      const std::size_t space = pair.value.find(' ');
      const auto patience = parse_number<std::uint16_t>(pair.value.substr(space + 1)).value_or(0);
      turns_.ask(pair.value.substr(0, space), std::chrono::milliseconds(patience), now);
    } else if (layout_.is_record(pair.key)) {
      Record record = parse_record(std::move(pair.value));
      turns_.served(record.node, now);
      if (record.position.head > position_.head) inbox_.try_emplace(record.position.head, std::move(record));
    }
  }
  drain();
}

void Log::drain() {
  while (!inbox_.empty() && !is_fetching_ && !is_lost_) {
    Record& next = inbox_.begin()->second;
    if (next.previous != position_.stamp) {
      pull();
      break;
    }
    if (next.position.epoch != position_.epoch) {
      return lose("another node has found etcd restored from a snapshot");
    }
    const bool is_own = append_ && append_->record.position == next.position;
    if (!is_own && next.chunks > 0) {
      fetch_chunks(next.position);
      break;
    }
    const Record record = std::move(inbox_.extract(inbox_.begin()).mapped());
    position_ = record.position;
    turns_.served(record.node, loop_.instant());
    is_own ? finish(il::Appended{}) : follower_(storage::decode_batch(record.batch));
  }
  if (is_lost_) return;
  if (append_ && append_->record.previous != position_.stamp) overtake();
  while (!behind_.empty() && behind_.begin()->first <= position_.head) {
    behind_.extract(behind_.begin()).mapped()({});
  }
  if (behind_.empty()) overdue_ = nullptr;
}

void Log::fetch_chunks(const Position& position) {
  is_fetching_ = true;
  client_.run({.then = {Get{layout_.chunks(position)}}, .is_bulky = true},
              [this, position](const Result<TxnResult>& result) {
                is_fetching_ = false;
                if (!result) return lose_contact(result.error());
                Record& record = inbox_.at(position.head);
                if (result->found[0].size() != record.chunks) {
                  return lose("this node has fallen behind the log that etcd keeps");
                }
                for (const Pair& chunk : result->found[0]) record.batch += chunk.value;
                record.chunks = 0;
                drain();
              });
}

void Log::pull() {
  if (is_lost_ || is_fetching_ || std::exchange(is_pulling_, true)) return;
  const Txn txn{.then = {Get{{layout_.head()}}, Get{layout_.records_after(position_.head), pull_page}},
                .is_bulky = is_far_behind_};
  client_.run(txn, [this, before = position_, knew_of_more = !inbox_.empty()](Result<TxnResult> result) {
    is_pulling_ = false;
    is_far_behind_ = !result || std::ssize(result->found[1]) == pull_page;
    if (!result) return lose_contact(result.error());
    Pairs& records = result->found[1];
    const std::string head = result->found[0].empty() ? "" : result->found[0][0].value;
    if (!parse_position(head) ||
        (records.empty() ? knew_of_more || head != to_text(before)
                         : parse_record(records[0].value).previous != before.stamp)) {
      return lose("the log in etcd does not go on from this node's copy");
    }
    receive(std::move(records));
    if (is_far_behind_ || !behind_.empty()) pull();
  });
}

void Log::catch_up(Done<> done) {
  if (!contact_) return loop_.post([done = std::move(done), failure = contact_] { done(failure); });
  unchecked_.push_back(std::move(done));
  if (checks_ >= most_checks || std::exchange(is_check_due_, true)) return;
  // Not at once: all who ask in this turn of the loop share the check.
  loop_.post(lifetime_.guard([this] {
    is_check_due_ = false;
    if (!unchecked_.empty()) check_head();
  }));
}

void Log::check_head() {
  ++checks_;
  client_.run({.then = {Get{{layout_.head()}}}},
              [this, before = position_,
               waiting = std::exchange(unchecked_, {})](const Result<TxnResult>& result) mutable {
                --checks_;
                if (!result) {
                  for (Done<>& each : waiting) unchecked_.push_back(std::move(each));
                  return lose_contact(result.error());
                }
                if (!unchecked_.empty()) check_head();
                await_head(before, result->found[0], std::move(waiting));
              });
}

void Log::await_head(const Position& before, const Pairs& found, std::vector<Done<>> waiting) {
  const auto head = found.empty() ? std::nullopt : parse_position(found[0].value);
  if (!head || head->epoch != before.epoch || (head->head <= before.head && *head != before)) {
    return lose("the log in etcd does not go on from this node's copy");
  }
  if (!contact_ && head->head <= position_.head) listener_.on_contact(contact_ = {});
  if (head->head > position_.head) {
    waiting.emplace_back([this](const Result<>& result) {
      if (result && !contact_) listener_.on_contact(contact_ = {});
    });
    if (!overdue_) {
      overdue_ = loop_.after(watch_patience, [this] {
        overdue_ = nullptr;
        pull();
      });
    }
  }
  for (Done<>& each : waiting) behind_.emplace(head->head, std::move(each));
  drain();
}

/// It notices a lost or regained quorum, a dead watch and a restored snapshot although no client asks.
void Log::tick() {
  if (!watch_ || ++quiet_ticks_ > most_quiet_ticks) watch();
  if (checks_ < most_checks) check_head();
  ticker_ = loop_.after(log_tick, [this] { tick(); });
}

void Log::lose_contact(const Error& error) {
  const Error failure{Code::unavailable, error.message};
  if (std::exchange(contact_, failure)) listener_.on_contact(contact_);
  for (const Done<>& each : std::exchange(unchecked_, {})) each(failure);
  for (const auto& [head, each] : std::exchange(behind_, {})) each(failure);
  // One that was never sent waits for a record, which may not come now.
  if (append_ && !inbox_.empty()) {
    finish(Error{Code::in_doubt, "The write may or may not have been stored: " + error.message});
  }
}

void Log::lose(const std::string& why) {
  if (!std::exchange(is_lost_, true)) listener_.on_lost(why);
}

}  // namespace af::etcd
