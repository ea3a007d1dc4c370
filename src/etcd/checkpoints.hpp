#pragma once

#include <deque>

#include "etcd/layout.hpp"
#include "il/storage.hpp"

namespace af::etcd {

/// Writes the pieces of a checkpoint one after the other, each only if `tests` hold. They count for nothing
/// until the manifest is stored.
void write_pieces(Client& client, const Layout& layout, const Position& position, il::Checkpoint checkpoint,
                  std::vector<Test> tests, Done<Manifest> done);

/// Keeps etcd small: it puts checkpoints in force, drops what they replace, and compacts.
class Upkeep {
 public:
  Upkeep(Loop& loop, Client& client, Layout layout);

  void checkpoint(const Position& position, il::Checkpoint checkpoint, const Done<>& done);
  /// For when the quota is full. It does nothing if it has been tried a short while ago.
  void make_room();

 private:
  void sweep(const Manifest& manifest);
  void compact_now_and_then(std::int64_t revision);
  void compact(std::int64_t revision, const std::function<void()>& then);

  Loop& loop_;
  Client& client_;
  Layout layout_;
  std::deque<Handle> sweeps_;
  Handle compaction_;
  Instant next_room_;
  Duration room_pause_ = std::chrono::seconds(1);
};

}  // namespace af::etcd
