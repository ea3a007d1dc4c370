#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "swarm/engine.hpp"
#include "swarm/snapshot.hpp"
#include "swarm/survey.hpp"

namespace af::swarm {

struct ObserverOptions {
  /// Swarm has no events for tasks, so those of a converging service are polled this often at first,
  /// and more slowly the longer nothing happens.
  Duration quick_poll = std::chrono::milliseconds(20);
  /// The least time between two readings of all tasks at rest; it grows by 2 ms a task.
  Duration slow_poll = std::chrono::seconds(1);
  /// Events can be dropped without a sign, so everything is read this often.
  Duration resync = std::chrono::seconds(30);
  /// An engine that is silent for this long counts as unreachable, though the call goes on.
  Duration silence = std::chrono::seconds(5);
  Duration longest_reconnect = std::chrono::seconds(1);
};

/// Keeps a snapshot of the swarm up to date. Events only say where to look; one survey runs at a time,
/// so a later answer is never overwritten by an earlier one.
class Observer {
 public:
  struct Changes {
    /// Services that have changed, or were asked about.
    std::set<std::string> names;
    /// The engine came or went, or nodes or objects have changed.
    bool everything = false;
    /// Networks, configs and secrets were read.
    bool objects = false;
  };

  Observer(Loop& loop, Engine& engine, ObserverOptions options,
           std::function<void(const Changes&)> on_change);

  const Snapshot& snapshot() const { return snapshot_; }
  /// The snapshot is whole, and is being kept up.
  bool is_synced() const { return synced_; }
  /// Set while the engine cannot be read. When starting or reconnecting, neither this nor `is_synced` holds.
  const std::optional<Fault>& fault() const { return fault_; }

  /// Reads the service and its tasks anew. Without an ID that takes the whole list.
  void reread(const std::string& name, const std::string& id);
  /// Reads the same, and reports the service even if nothing has changed, but is no `is_rereading`.
  void recheck(const std::string& name, const std::string& id);
  /// True from `reread` until a survey that began after it has ended.
  bool is_rereading(const std::string& name) const;
  /// A time at which the service's tasks still were as the snapshot has them.
  Instant confirmed_at(const std::string& service_id) const;
  /// Polls the service's tasks quickly and reports their changes under `name`, also once it is removed.
  void follow(const std::string& name, const std::string& service_id);
  void unfollow(const std::string& name) { followed_.erase(name); }
  /// Says whether more writes to the engine wait for their turn.
  void expect_writes(bool are_waiting) { writes_are_waiting_ = are_waiting; }
  /// Reads everything anew, and is not synced until then.
  void resync() { lose({}); }
  void reread_objects();
  /// The same for networks, configs and secrets.
  bool is_rereading_objects() const { return wanted_.objects || reading_.objects; }

 private:
  /// What a survey is to read, beside what is polled.
  struct Wanted {
    /// IDs by name; empty if unknown.
    std::map<std::string, std::string> asked;
    /// Named by events, or rechecked.
    std::set<std::string> ids;
    std::set<std::string> rechecked;
    bool all_services = false;
    bool nodes = false;
    bool objects = false;
  };
  struct Followed {
    std::string service_id;
    Instant changed;
  };

  void connect();
  void lose(const Fault& fault);
  void expect_answer();
  void on_event(const EngineEvent& event);
  void schedule();
  /// Nothing once the reading of all tasks is often enough.
  std::optional<Duration> poll_interval(const Followed& followed) const;
  Instant next_reading_of_all() const;
  Instant next_poll() const;
  SurveyPlan plan_survey(Instant now) const;
  /// After a whole list of so many items.
  Duration pause_after_list(std::int64_t items) const;
  void start_survey();
  void finish_survey(const Survey& survey, Instant began);

  Loop& loop_;
  Engine& engine_;
  ObserverOptions options_;
  std::function<void(const Changes&)> on_change_;

  Snapshot snapshot_;
  std::unordered_map<std::string, std::string> names_by_id_;
  bool synced_ = false;
  std::optional<Fault> fault_;
  int failures_ = 0;
  /// Guards the callbacks of one connection.
  std::unique_ptr<Lifetime> connection_;
  Handle events_;
  bool listening_ = false;

  Wanted wanted_;
  Wanted reading_;
  bool surveying_ = false;
  std::map<std::string, Followed> followed_;
  Instant last_survey_;
  Instant last_resync_;
  /// When the last reading of all tasks began, and how many it brought.
  Instant all_tasks_read_;
  std::int64_t task_count_ = 0;
  std::unordered_map<std::string, Instant> read_since_all_;
  /// No whole list is asked for before this, so that polling cannot keep the engine busy.
  Instant lists_allowed_;
  std::uint64_t writes_surveyed_ = 0;
  bool writes_are_waiting_ = false;
  Handle timer_;
  std::optional<Instant> timer_due_;
  Handle watchdog_;
};

}  // namespace af::swarm
