#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "il/state.hpp"

namespace af::il {

/// The committed state as the transactions that are not yet durable would leave it. Conditions and hooks see
/// this. It checks nothing, and the topics that its members are given must exist.
class Draft {
 public:
  explicit Draft(const State& state) : state_(state) {}

  const State& committed() const { return state_; }
  /// Null if there is no such topic.
  const TopicConfig* topic(std::string_view name);
  std::size_t topic_count() const { return state_.topics().size() + created_; }
  EntryPtr get(std::string_view topic, std::string_view key);
  /// As it was when the open transaction began.
  EntryPtr before(std::string_view topic, std::string_view key);
  /// Of a typed topic.
  Result<MessageType> type_of(const TopicConfig& topic);
  /// In key order.
  std::vector<EntryPtr> list(std::string_view topic, std::string_view prefix = {});

  void put(std::string_view topic, std::string key, std::string value);
  void erase(std::string_view topic, std::string key, std::string reply = {},
             Event::Kind kind = Event::Kind::erase);
  /// Creates the topic, or changes its configuration.
  void define_topic(const TopicConfig& config);
  void drop_topic(const std::string& name);

  /// Of the open transaction.
  Revision revision() const { return revision_; }
  Time time() const { return time_; }
  const Principal& writer() const { return *writer_; }
  const std::vector<Event>& events() const { return events_; }
  bool has_persistent_events() const { return std::ranges::count(is_persistent_, true) > 0; }
  /// The most that the open transaction adds to the state's bytes.
  std::size_t open_bytes() const;
  /// The most that the transactions kept so far have added to the state's bytes.
  std::size_t added_bytes() const { return added_bytes_; }

  void begin(Revision revision, Time time, const Principal& writer);
  /// Takes back all that the open transaction did.
  void abandon();
  /// Ends the open transaction. Its events on PERSISTENT topics are added to `persistent`.
  std::vector<Event> keep(std::vector<Event>& persistent);
  /// A transaction that was kept has made, changed or dropped a topic.
  bool changes_topics() const { return changes_topics_; }
  /// The state has taken the transactions up to `revision`, none of which changed a topic.
  void forget_until(Revision revision);

 private:
  struct Slot {
    /// Null if erased.
    EntryPtr entry;
    /// Where the put stands among its transaction's events.
    std::size_t event = 0;
    /// The last transaction that wrote it, and what an earlier one of the draft had left.
    Revision written = 0;
    std::optional<EntryPtr> earlier;
  };
  using Slots = std::map<std::string, Slot, std::less<>>;
  struct Overlay {
    TopicConfig config;
    /// Null for a topic that the draft has made.
    const Topic* base = nullptr;
    Slots slots;
  };
  using OverlayPtr = std::shared_ptr<Overlay>;
  struct SlotUndo {
    Slots* slots;
    Slots::iterator slot;
    std::optional<Slot> before;
  };
  struct TopicUndo {
    std::string id;
    OverlayPtr before;
    TopicConfig config;
  };

  static EntryPtr in_base(const Overlay& source, std::string_view key);
  OverlayPtr& overlay(std::string_view name);
  OverlayPtr& overlay_to_replace(const std::string& name);
  void write(Overlay& target, Event::Kind kind, std::string key, std::string value,
             std::string requester = {});

  const State& state_;
  /// Null for a topic that does not exist.
  std::unordered_map<std::string, OverlayPtr> overlays_;
  /// A transaction asks for its topic and that of its receipt, each several times.
  std::array<std::pair<std::string, OverlayPtr*>, 2> recent_;
  std::size_t oldest_ = 0;
  bool changes_topics_ = false;
  std::size_t created_ = 0;
  std::size_t added_bytes_ = 0;
  /// How much of that each revision has added.
  std::deque<std::pair<Revision, std::size_t>> additions_;

  Revision revision_ = 0;
  Time time_;
  const Principal* writer_ = nullptr;
  std::vector<Event> events_;
  std::vector<bool> is_persistent_;
  std::vector<SlotUndo> slot_undo_;
  std::vector<TopicUndo> topic_undo_;
};

}  // namespace af::il
