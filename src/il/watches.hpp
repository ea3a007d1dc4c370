#pragma once

#include <deque>
#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/loop.hpp"
#include "il/state.hpp"

namespace af::il {

/// Delivers committed changes to watchers, and keeps the latest ones for those who resume.
class Watches {
 public:
  Watches(const State& state, std::size_t history_bytes) : state_(state), history_limit_(history_bytes) {}

  /// A cursor older than this can no longer resume.
  Revision history_floor() const { return floor_; }
  std::size_t count() const { return count_; }
  /// Says that changes up to `floor` were never remembered.
  void forget_until(Revision floor) { floor_ = floor; }
  /// Says that VOLATILE values written before `revision` are gone.
  void restarted_at(Revision revision) { boot_ = revision; }

  /// `now` is the place of the last published change.
  Handle add(const WatchRequest& request, std::shared_ptr<const Principal> principal, Watcher watcher,
             Cursor now);
  /// The state must hold the change already.
  void publish(Change change, std::uint64_t epoch);

 private:
  struct Watch {
    /// In lower case.
    std::vector<std::string> patterns;
    std::string key;
    std::shared_ptr<const Principal> principal;
    Watcher watcher;
    bool persistent_only = false;
    bool ended = false;

    bool covers_topic(const std::string& id) const;
    bool covers(const Event& event) const;
    /// Where it is listed in `index_`.
    std::vector<std::string> index_keys() const;
  };
  using WatchPtr = std::shared_ptr<Watch>;

  Result<> check_rights(const WatchRequest& request, const Principal& principal) const;
  bool shows(const Watch& watch, const std::string& id, const Event& event) const;
  Update snapshot(const Watch& watch, Cursor now) const;
  Result<std::vector<Update>> replay(const Watch& watch, Cursor after, Cursor now) const;
  template <class Take>
  void for_each_concerned(const Event& event, Take take) const;
  void deliver_single(const Change& change, std::uint64_t epoch);
  void deliver(const Change& change, std::uint64_t epoch);
  void remove(const WatchPtr& watch);

  const State& state_;
  /// By topic and key, so that a change costs nothing for the watches that it does not concern.
  std::unordered_map<std::string, std::unordered_set<WatchPtr>> index_;
  std::size_t count_ = 0;
  std::deque<Change> history_;
  std::size_t history_bytes_ = 0;
  std::size_t history_limit_;
  Revision floor_ = 0;
  Revision boot_ = 0;
  Lifetime lifetime_;
};

}  // namespace af::il
