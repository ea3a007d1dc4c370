#include "storage/sqlite.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "storage/codec.hpp"
#include "storage/database.hpp"

namespace af::storage {
namespace {

using Row = Database::Row;

void create_tables(Database& database, const il::Identity& identity) {
  database.atomically([&] {
    // `head` and the columns after it describe the checkpoint in force.
    database.run(
        "CREATE TABLE il (id BLOB, epoch INTEGER, head INTEGER, reserved INTEGER, time INTEGER,"
        " history_floor INTEGER, pieces INTEGER)");
    database.run("CREATE TABLE log (head INTEGER PRIMARY KEY, batch BLOB NOT NULL)");
    database.run(
        "CREATE TABLE checkpoint (piece INTEGER PRIMARY KEY, head INTEGER NOT NULL, part BLOB NOT NULL)");
    database.run("INSERT INTO il VALUES (?, ?, 0, 0, 0, 0, 0)", {identity.id, identity.epoch});
    static_assert(sqlite_format == 1);
    database.run("PRAGMA user_version = 1");
  });
}

class Sqlite final : public il::Storage {
 public:
  Sqlite(Loop& loop, const std::filesystem::path& file, const il::Identity& if_new)
      : loop_(loop), database_(file) {
    const std::uint64_t format = database_.number("PRAGMA user_version");
    if (format > sqlite_format) {
      throw std::runtime_error(fmt::format(
          "it has the format {}, and this afd reads up to {}. Use a newer afd", format, sqlite_format));
    }
    if (format == 0 && database_.number("SELECT count(*) FROM sqlite_schema") != 0) {
      throw std::runtime_error("it is a database of some other program");
    }
    database_.allow_checkpoint_on_close();
    database_.run("PRAGMA journal_mode = WAL");
    database_.run("PRAGMA synchronous = FULL");
    database_.run("PRAGMA secure_delete = OFF");
    database_.run("PRAGMA journal_size_limit = 16777216");
    if (format == 0) create_tables(database_, if_new);
    try {
      // A killed process may have left a commit written but not synced. This syncs it before it is shown.
      database_.run("PRAGMA wal_checkpoint(PASSIVE)");
    } catch (const DatabaseError& error) {
      // The sync comes before the copying that needs space, and a full disk should still be readable.
      if (!error.full) throw;
    }
    writer_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
  }

  il::Recovered recover() override {
    il::Recovered recovered;
    il::Checkpoint& checkpoint = recovered.checkpoint;
    std::uint64_t pieces = 0;
    database_.run(
        "SELECT id, epoch, head, reserved, time, history_floor, pieces FROM il", {}, [&](const Row& row) {
          recovered.id = row.bytes(0);
          recovered.epoch = row.number(1);
          checkpoint = {row.number(2), row.number(3), Time(Time::duration(row.number(4))), row.number(5)};
          pieces = row.number(6);
        });
    database_.run("SELECT part FROM checkpoint WHERE head = ? ORDER BY piece", {checkpoint.head},
                  [&](const Row& row) { checkpoint.parts.push_back(decode_part(row.bytes(0))); });
    if (recovered.id.empty() || checkpoint.parts.size() != pieces) {
      throw std::runtime_error("its checkpoint is incomplete");
    }
    recovered.log = batches_after(checkpoint.history_floor);
    return recovered;
  }

  void append(Revision expected_head, il::Batch batch, std::function<void(il::AppendResult)> done) override {
    // Here, where the entries are in the cache. Another core that read them would slow each later use.
    enqueue([this, expected_head, head = batch.head, bytes = encode_unsealed(batch),
             done = std::move(done)]() mutable {
      il::AppendResult result = try_append(expected_head, head, sealed(std::move(bytes)));
      loop_.post([result = std::move(result), done = std::move(done)] { done(result); });
    });
  }

  void checkpoint(il::Checkpoint checkpoint, Done<> done) override {
    auto job = std::make_shared<CheckpointJob>(CheckpointJob{std::move(checkpoint), std::move(done)});
    enqueue([this, job] { continue_checkpoint(job); });
  }

 private:
  struct CheckpointJob {
    il::Checkpoint checkpoint;
    Done<> done;
    Pieces pieces;
    bool in_force = false;
    Result<> result;
  };

  void enqueue(std::function<void()> job) {
    {
      const std::lock_guard lock(mutex_);
      jobs_.push_back(std::move(job));
    }
    wake_.notify_one();
  }

  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (wake_.wait(lock, stop, [this] { return !jobs_.empty(); }) && !stop.stop_requested()) {
      std::function<void()> job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      std::exchange(job, {})();
      lock.lock();
      // Under load the next batch comes at once, sooner than this thread would wake.
      constexpr int looks = 200;
      for (int i = 0; i < looks && jobs_.empty(); ++i) {
        lock.unlock();
        std::this_thread::yield();
        lock.lock();
      }
    }
  }

  std::vector<il::Batch> batches_after(Revision head) {
    std::vector<il::Batch> batches;
    database_.run("SELECT batch FROM log WHERE head > ? ORDER BY head", {head},
                  [&](const Row& row) { batches.push_back(decode_batch(row.bytes(0))); });
    return batches;
  }

  il::AppendResult try_append(Revision expected_head, Revision head, std::string_view bytes) {
    try {
      const int added =
          database_.run("INSERT INTO log SELECT ?, ? WHERE (SELECT coalesce(max(head), 0) FROM log) = ?",
                        {head, bytes, expected_head});
      if (std::exchange(failing_, false)) spdlog::info("the data folder takes writes again");
      if (added == 1) return il::Appended{};
      il::Overtaken overtaken{batches_after(expected_head)};
      if (overtaken.missed.empty()) return Error{Code::unavailable, "The log has lost its last records."};
      return overtaken;
    } catch (const std::exception& error) {
      if (!std::exchange(failing_, true)) spdlog::error("cannot write to the data folder: {}", error.what());
      const auto* cause = dynamic_cast<const DatabaseError*>(&error);
      if (cause != nullptr && cause->full) {
        return Error{Code::storage_full, "The disk of afd's data folder is full. Nothing was written."};
      }
      // After a failed sync, the disk may or may not hold the commit.
      return Error{Code::in_doubt,
                   fmt::format("The write may or may not have been stored: {}.", error.what())};
    }
  }

  /// Deletes a little of what the checkpoint in force does not need. The last batch stays, as the head.
  bool sweep() {
    return database_.run(
               "DELETE FROM checkpoint WHERE piece IN"
               " (SELECT piece FROM checkpoint WHERE head != (SELECT head FROM il) LIMIT 16)") > 0 ||
           database_.run(
               "DELETE FROM log WHERE head IN (SELECT head FROM log WHERE"
               " head <= (SELECT min(history_floor, head - 1) FROM il) ORDER BY head LIMIT 512)") > 0;
  }

  /// Returns false when there is nothing left to do.
  bool checkpoint_step(CheckpointJob& job) {
    const il::Checkpoint& checkpoint = job.checkpoint;
    if (job.in_force || !job.result) return sweep();
    if (const auto piece = job.pieces.next(checkpoint)) {
      database_.atomically([&] {
        // An attempt before a restart may have left pieces under the same head.
        if (job.pieces.count() == 1) {
          database_.run("DELETE FROM checkpoint WHERE head = ?", {checkpoint.head});
        }
        database_.run("INSERT INTO checkpoint (head, part) VALUES (?, ?)", {checkpoint.head, *piece});
      });
    } else {
      const auto time = static_cast<std::uint64_t>(checkpoint.time.time_since_epoch().count());
      database_.run(
          "UPDATE il SET head = ?, reserved = ?, time = ?, history_floor = ?, pieces = ?",
          {checkpoint.head, checkpoint.reserved, time, checkpoint.history_floor, job.pieces.count()});
      job.in_force = true;
    }
    return true;
  }

  void continue_checkpoint(const std::shared_ptr<CheckpointJob>& job) {
    bool more = false;
    try {
      more = checkpoint_step(*job);
    } catch (const std::exception& error) {
      // After a first failure it goes on to sweep, which frees the pieces written so far.
      more = static_cast<bool>(job->result);
      job->result = Error{Code::unavailable, error.what()};
    }
    if (more) {
      enqueue([this, job] { continue_checkpoint(job); });
    } else {
      loop_.post([done = std::move(job->done), result = job->result] { done(result); });
    }
  }

  Loop& loop_;
  Database database_;
  bool failing_ = false;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<std::function<void()>> jobs_;
  /// Last, so that it has ended before the rest goes.
  std::jthread writer_;
};

}  // namespace

std::unique_ptr<il::Storage> open_sqlite(Loop& loop, const std::filesystem::path& file,
                                         const il::Identity& if_new) {
  return std::make_unique<Sqlite>(loop, file, if_new);
}

}  // namespace af::storage
