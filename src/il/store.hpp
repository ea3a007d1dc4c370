#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/loop.hpp"
#include "il/evaluate.hpp"
#include "il/state.hpp"
#include "il/storage.hpp"
#include "il/watches.hpp"

namespace af::il {

struct StoreOptions {
  std::size_t history_bytes = std::size_t{16} << 20;
  /// The least that the log grows between checkpoints. It also grows by the size of the last one, so
  /// that checkpoints at most double what is written.
  std::size_t checkpoint_bytes = std::size_t{64} << 20;
  Duration receipt_lifetime = std::chrono::hours(1);
  Bounds bounds;
};

/// The Integration Layer. It serves from memory, and commits in groups: transactions that arrive
/// while one batch is being made durable form the next. Nothing of a batch shows, not even as the reason
/// for a refusal, before the batch is durable.
class Store {
 public:
  /// Recovers from `storage`, and throws if that fails.
  Store(Loop& loop, Storage& storage, Rules rules, StoreOptions options = {});

  /// The in-process client. It must not outlive the store.
  std::unique_ptr<Client> connect(Principal principal);
  /// The principal as the functions of rights.hpp need it.
  Principal prepared(Principal principal) const;

  const State& state() const { return state_; }
  const std::string& id() const { return id_; }
  Cursor cursor() const { return cursor_; }
  /// Other nodes write too. Clients' reads are then only as fresh as the last `catch_up`.
  bool is_shared() const { return is_shared_; }
  void catch_up(Done<> done) const { storage_.catch_up(std::move(done)); }
  /// What another storage needs to carry on from here. It holds no history.
  Checkpoint copy(bool with_volatile) const;

  struct Figures {
    Revision revision = 0;
    std::size_t topics = 0;
    std::size_t keys = 0;
    std::size_t bytes = 0;
    std::size_t watches = 0;
    std::uint64_t transactions = 0;
    std::uint64_t appends = 0;
    std::uint64_t failed_appends = 0;
  };
  Figures figures() const;

 private:
  class LocalClient;
  struct Submitted {
    Transaction transaction;
    std::shared_ptr<const Principal> writer;
    Done<Commit> done;
    /// The revision of the token that gave the writer its rights; 0 if none did.
    Revision granted = 0;
    /// The state holds all that was committed before it was submitted.
    bool is_caught_up = false;
    Result<Commit> result;
    Change change;
  };

  /// Transactions that were evaluated one after another, and what they add to the log.
  struct Round {
    std::vector<Submitted> members;
    Batch batch;
    std::size_t bytes = 0;
  };

  void submit(Submitted submitted);
  bool gather(std::size_t answered);
  void start_batch();
  void evaluate_waiting();
  void evaluate_next();
  void look_ahead();
  void take_back(std::vector<Submitted> members);
  void hand_over();
  void apply_batch(std::vector<Submitted>& members);
  void fail_batch(std::vector<Submitted>& members, const Error& error);
  Result<Commit> evaluate_one(Draft& draft, const Submitted& submitted) const;
  void confirm_batch();
  void finish_batch(const AppendResult& result, const Batch& appended);
  void absorb(Batch batch, Revision already_applied);
  void publish(Change change, bool apply);
  void make_checkpoint();
  void expire_receipts();

  Loop& loop_;
  Storage& storage_;
  const bool is_shared_;
  StoreOptions options_;
  State state_;
  Watches watches_;
  std::string id_;
  Cursor cursor_;
  /// The last revision given out. It is ahead of the cursor after an append that stayed in doubt.
  Revision used_ = 0;
  /// The revisions of the batch in hand are above it.
  Revision evaluated_after_ = 0;
  Revision booted_ = 0;
  Revision reserved_ = 0;
  /// What is reserved once the batch in hand has succeeded.
  Revision promised_ = 0;
  Revision stored_head_ = 0;
  Time latest_time_;

  std::deque<Submitted> waiting_;
  /// The next batch so far. Its draft also holds what the batch in hand will change.
  Round next_;
  std::optional<Draft> draft_;
  /// The disk has the batch in hand, and the next is evaluated meanwhile, as if that will succeed.
  bool looks_ahead_ = false;
  std::vector<Submitted> batch_;
  /// A batch is about to start, or under way.
  bool busy_ = false;
  Instant append_began_;
  /// Of the last append.
  bool is_slow_ = false;
  /// Set while the next batch waits until so many transactions are there.
  Handle gathering_;
  std::size_t expected_ = 0;

  std::size_t bytes_since_checkpoint_ = 0;
  std::size_t bytes_in_checkpoint_ = 0;
  bool checkpointing_ = false;
  Figures figures_;
  Handle expiry_;
  Lifetime lifetime_;
};

}  // namespace af::il
