#pragma once

#include <map>
#include <string>

#include "etcd/client.hpp"

namespace af::etcd {

/// What a node says of itself in its heartbeat.
struct Member {
  /// Its data folder's.
  std::string id;
  std::string name;
  /// Where clients reach it.
  std::string url;
  /// The same for containers; empty if that is not known.
  std::string advertised;
  std::string version;
  bool reconciles = false;
  Revision revision = 0;
  /// Its Docker engine answers as a manager.
  bool has_engine = false;
};
std::string to_text(const Member& member);

inline constexpr Duration heartbeat_interval = std::chrono::milliseconds(500);
/// A member's lease: it is down once its heartbeat has stood still for so long.
inline constexpr Duration lease = std::chrono::milliseconds(2500);

/// Who is up, judged by this node's own clock, so that clocks need not agree. etcd's leases would not do:
/// each starts anew when etcd elects a leader, which is just when a machine has failed.
class Roster {
 public:
  struct Seen {
    Member member;
    /// etcd's revision of its heartbeat, and when that was first seen.
    std::int64_t beat = 0;
    Instant since;
    /// It has beaten since this node began to look.
    bool has_beaten = false;
  };

  /// Takes the heartbeats, from a reading that began at `asked`.
  void update(const Pairs& heartbeats, Instant asked, Instant answered);
  /// By id.
  const std::map<std::string, Seen>& members() const { return members_; }
  Duration silence_of(const Seen& seen) const { return asked_ - seen.since; }
  bool is_up(const std::string& id) const;
  /// When the last reading began.
  Instant asked() const { return asked_; }

 private:
  std::map<std::string, Seen> members_;
  Instant asked_;
};

}  // namespace af::etcd
