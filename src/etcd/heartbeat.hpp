#pragma once

#include "etcd/checkpoints.hpp"
#include "etcd/roster.hpp"

namespace af::etcd {

/// Writes this node's heartbeat, and reads all others' with it.
class Heartbeat {
 public:
  struct Listener {
    std::function<Member()> describe_self;
    /// With etcd's revision of the shared secrets.
    std::function<void(std::int64_t)> on_reading;
  };

  Heartbeat(Loop& loop, Client& client, Upkeep& upkeep, Layout layout, Listener listener);

  const Roster& roster() const { return roster_; }
  /// Ends the heartbeat and removes it, so that nobody waits for the lease to run out.
  void leave(const std::function<void()>& then);

 private:
  void beat(bool writes);
  void look_for_twin(const Pairs& own, std::int64_t written);

  Loop& loop_;
  Client& client_;
  Upkeep& upkeep_;
  Layout layout_;
  Listener listener_;
  Roster roster_;
  bool has_left_ = false;
  /// etcd's revision of the last heartbeat.
  std::int64_t written_ = 0;
  std::int64_t beats_ = 0;
  int foreign_beats_ = 0;
  Handle timer_;
};

}  // namespace af::etcd
