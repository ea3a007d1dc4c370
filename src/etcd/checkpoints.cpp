#include "etcd/checkpoints.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "storage/codec.hpp"

namespace af::etcd {
namespace {

using namespace std::chrono_literals;

/// A node that is a little behind still finds the records that it lacks.
constexpr Duration sweep_delay = 3s;
constexpr Duration compaction_interval = 5min;

struct PieceJob {
  Client& client;
  Layout layout;
  Position position;
  il::Checkpoint checkpoint;
  std::vector<Test> tests;
  Done<Manifest> done;
  storage::Pieces pieces;
  std::string piece;
  std::size_t chunk = 0;
};

void write_next_chunk(const std::shared_ptr<PieceJob>& job) {
  if (job->chunk * chunk_bytes >= job->piece.size()) {
    auto piece = job->pieces.next(job->checkpoint);
    if (!piece) {
      return job->done(
          Manifest{job->position, job->checkpoint.time, job->checkpoint.history_floor, job->pieces.count()});
    }
    job->piece = std::move(*piece);
    job->chunk = 0;
  }
  Put put{job->layout.piece(job->position, job->pieces.count(), job->chunk),
          job->piece.substr(job->chunk * chunk_bytes, chunk_bytes)};
  ++job->chunk;
  job->client.run({.tests = job->tests, .then = {std::move(put)}, .is_bulky = true},
                  [job](const Result<TxnResult>& result) {
                    if (!result) return job->done(result.error());
                    result->held ? write_next_chunk(job)
                                 : job->done(Error{Code::conflict, "Another afd has written a later one."});
                  });
}

}  // namespace

void write_pieces(Client& client, const Layout& layout, const Position& position, il::Checkpoint checkpoint,
                  std::vector<Test> tests, Done<Manifest> done) {
  write_next_chunk(std::make_shared<PieceJob>(
      PieceJob{client, layout, position, std::move(checkpoint), std::move(tests), std::move(done)}));
}

Upkeep::Upkeep(Loop& loop, Client& client, Layout layout)
    : loop_(loop), client_(client), layout_(std::move(layout)) {
  compaction_ = loop_.after(compaction_interval, [this] { compact_now_and_then(0); });
}

void Upkeep::checkpoint(const Position& position, il::Checkpoint checkpoint, const Done<>& done) {
  // The record is gone if a later checkpoint has swept it, or if etcd was restored from a snapshot.
  const std::vector<Test> tests = {{layout_.manifest(), Test::Is::less, to_text(position) + '~'},
                                   {layout_.record(position.head), Test::Is::less, to_text(position) + '~'}};
  write_pieces(client_, layout_, position, std::move(checkpoint), tests,
               [this, tests, done](const Result<Manifest>& written) {
                 if (!written) return done(written.error());
                 client_.run(
                     {.tests = tests, .then = {Put{layout_.manifest(), to_text(*written)}}},
                     [this, manifest = *written, done](const Result<TxnResult>& result) {
                       if (!result || !result->held) return result ? done({}) : done(result.error());
                       sweeps_.push_back(loop_.after(sweep_delay, [this, manifest] { sweep(manifest); }));
                       done({});
                     });
               });
}

void Upkeep::sweep(const Manifest& manifest) {
  sweeps_.pop_front();
  // A later checkpoint needs none of this either. If it fails, the next sweep covers it.
  const Txn txn{.tests = {{layout_.manifest(), Test::Is::greater, to_text(manifest.position)}},
                .then = {Erase{layout_.pieces_before(manifest.position.head)},
                         Erase{layout_.records_until(manifest.history_floor)},
                         Erase{layout_.chunks_until(manifest.history_floor)}},
                .is_bulky = true};
  client_.run(txn, [this](const Result<TxnResult>& result) {
    if (result) compact(result->revision, [] {});
  });
}

void Upkeep::compact(std::int64_t revision, const std::function<void()>& then) {
  client_.compact(revision, [then](const Result<>& result) {
    // Another node may have been first.
    if (!result && result.error().code != Code::list_again) {
      spdlog::warn("cannot compact etcd: {}", result.error().message);
    }
    then();
  });
}

/// Heartbeats alone would fill etcd in time.
void Upkeep::compact_now_and_then(std::int64_t revision) {
  if (revision != 0) compact(revision, [] {});
  client_.run({.then = {Get{{layout_.head()}}}}, [this](const Result<TxnResult>& result) {
    compaction_ = loop_.after(compaction_interval,
                              [this, next = result ? result->revision : 0] { compact_now_and_then(next); });
  });
}

void Upkeep::make_room() {
  if (loop_.instant() < next_room_) return;
  // Defragmenting stalls a member, so it is done ever more rarely while it does not help.
  const bool has_helped = loop_.instant() - next_room_ > 1min;
  room_pause_ = has_helped ? 2s : std::min<Duration>(2 * room_pause_, 2min);
  next_room_ = Instant::max();
  spdlog::error(
      "etcd's quota is full; compacting and defragmenting. If that recurs, raise its --quota-backend-bytes");
  const auto finish = [this](const Result<>& result) {
    if (!result) spdlog::error("cannot make room in etcd: {}", result.error().message);
    next_room_ = loop_.instant() + room_pause_;
  };
  client_.run({.then = {Get{{layout_.head()}}}}, [this, finish](const Result<TxnResult>& result) {
    if (!result) return finish(result.error());
    compact(result->revision, [this, finish] { client_.free_space(finish); });
  });
}

}  // namespace af::etcd
