#include "il/watches.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace af::il {
namespace {

constexpr const char* any_topic = "*";

/// The index key of watches on one key. With an empty key, that of all of them, for when the topic goes.
/// No watch is filed under a name that has a star.
std::string keyed(const std::string& id, const std::string& key) {
  return id + '*' + key;
}

}  // namespace

bool Watches::Watch::covers_topic(const std::string& id) const {
  return !is_hidden(id) &&
         std::ranges::any_of(patterns, [&](const std::string& pattern) { return matches(pattern, id); });
}

bool Watches::Watch::covers(const Event& event) const {
  return (key.empty() || key == event.entry->key || event.kind == Event::Kind::drop) &&
         covers_topic(lower(event.topic));
}

std::vector<std::string> Watches::Watch::index_keys() const {
  std::vector<std::string> keys;
  for (const std::string& pattern : patterns) {
    if (contains(pattern, "*")) return {any_topic};
    if (key.empty()) {
      keys.push_back(pattern);
    } else {
      keys.insert(keys.end(), {keyed(pattern, key), keyed(pattern, "")});
    }
  }
  return keys;
}

Result<> Watches::check_rights(const WatchRequest& request, const Principal& principal) const {
  if (request.topics.size() > limit::patterns) {
    return Error{Code::too_large,
                 fmt::format("A watch may have up to {} topics or patterns.", limit::patterns)};
  }
  for (const std::string& topic : request.topics) {
    if (topic.size() > limit::key_bytes || request.key.size() > limit::key_bytes) {
      return Error{Code::too_large,
                   fmt::format("A pattern or key may have up to {} bytes.", limit::key_bytes)};
    }
    if (contains(topic, "*")) continue;
    const std::string id = state_.id_of(topic);
    if (may_read(state_, principal, id)) {
      if (request.key.empty() || sees_key(state_, principal, id, request.key, nullptr)) continue;
      return not_yours(principal, topic, request.key);
    }
    // Whoever may write requests may wait for the replies.
    const Topic* found = state_.find(id);
    if (!request.after || found == nullptr || !found->config.requests || !may_write(state_, principal, id)) {
      return no_right(principal, "read", topic);
    }
  }
  return {};
}

bool Watches::shows(const Watch& watch, const std::string& id, const Event& event) const {
  const Topic* topic = watch.persistent_only && event.kind != Event::Kind::drop ? state_.find(id) : nullptr;
  return (topic == nullptr || topic->config.persistent) && sees_event(state_, *watch.principal, id, event);
}

Update Watches::snapshot(const Watch& watch, Cursor now) const {
  Update update{now, true};
  for (const auto& named : state_.topics()) {
    const std::string& id = named.first;
    const Topic& topic = named.second;
    if (!watch.covers_topic(id) || !may_read(state_, *watch.principal, id)) continue;
    if (watch.persistent_only && !topic.config.persistent) continue;
    const bool is_partial = sees_only_part(state_, *watch.principal, id);
    const auto [first, last] = watch.key.empty() ? std::pair(topic.entries.begin(), topic.entries.end())
                                                 : topic.entries.equal_range(Sought(watch.key));
    for (auto at = first; at != last; ++at) {
      if (is_partial && !sees_key(state_, *watch.principal, id, (*at)->key, at->get())) continue;
      update.events.push_back({Event::Kind::put, topic.config.name, *at});
    }
  }
  return update;
}

Result<std::vector<Update>> Watches::replay(const Watch& watch, Cursor after, Cursor now) const {
  if (after.epoch != now.epoch || after.revision > now.revision) {
    return Error{Code::list_again, "The cursor is from another IL, or from before a restore. List again."};
  }
  if (after.revision < floor_) {
    return Error{Code::list_again, "The changes since the cursor are no longer kept. List again."};
  }
  const EntryPtr grant = state_.get(tokens_topic, watch.principal->name);
  const auto is_pattern = [](const std::string& each) { return contains(each, "*") || each == topics_id; };
  if (grant && grant->revision > after.revision && watch.principal->role == Role::none &&
      std::ranges::any_of(watch.patterns, is_pattern)) {
    return Error{
        Code::list_again,
        "The token's rights, and so the topics that it sees, have changed since the cursor. List again."};
  }
  const Error lost{Code::list_again, "VOLATILE values were lost in a restart since the cursor. List again."};
  const bool restarted = after.revision < boot_ && !watch.persistent_only;
  const auto is_lost = [&](const auto& named) {
    const bool is_seen = may_read(state_, *watch.principal, named.first) ||
                         (named.second.config.requests && may_write(state_, *watch.principal, named.first));
    return !named.second.config.persistent && watch.covers_topic(named.first) && is_seen;
  };
  if (restarted && std::ranges::any_of(state_.topics(), is_lost)) return lost;

  std::vector<Update> updates;
  for (auto change = std::ranges::upper_bound(history_, after.revision, {}, &Change::revision);
       change != history_.end(); ++change) {
    Update update{{now.epoch, change->revision}};
    for (const Event& event : change->events) {
      if (!watch.covers(event) || !shows(watch, lower(event.topic), event)) continue;
      // A topic that is gone may have been a VOLATILE one.
      if (restarted && event.kind == Event::Kind::drop) return lost;
      // One that has come back as such may not have been, and what it held then was left out above.
      const Topic* again = event.kind == Event::Kind::drop ? state_.find(lower(event.topic)) : nullptr;
      if (watch.persistent_only && again != nullptr && !again->config.persistent) {
        return Error{Code::list_again,
                     "A topic has been made anew, as VOLATILE, since the cursor. List again."};
      }
      update.events.push_back(event);
    }
    if (!update.events.empty()) updates.push_back(std::move(update));
  }
  return updates;
}

Handle Watches::add(const WatchRequest& request, std::shared_ptr<const Principal> principal, Watcher watcher,
                    Cursor now) {
  if (auto allowed = check_rights(request, *principal); !allowed) {
    watcher(allowed.error());
    return nullptr;
  }
  auto watch = std::make_shared<Watch>(Watch{.key = request.key,
                                             .principal = std::move(principal),
                                             .watcher = std::move(watcher),
                                             .persistent_only = request.persistent_only});
  for (const std::string& pattern : request.topics) watch->patterns.push_back(state_.id_of(pattern));
  if (request.after) {
    auto missed = replay(*watch, *request.after, now);
    if (!missed) {
      watch->watcher(missed.error());
      return nullptr;
    }
    for (Update& update : *missed) watch->watcher(std::move(update));
  } else {
    watch->watcher(snapshot(*watch, now));
  }
  for (const std::string& key : watch->index_keys()) index_[key].insert(watch);
  ++count_;
  return on_release(lifetime_.guard([this, watch] { remove(watch); }));
}

void Watches::remove(const WatchPtr& watch) {
  watch->ended = true;
  --count_;
  for (const std::string& key : watch->index_keys()) {
    const auto listed = index_.find(key);
    if (listed == index_.end()) continue;
    listed->second.erase(watch);
    if (listed->second.empty()) index_.erase(listed);
  }
}

template <class Take>
void Watches::for_each_concerned(const Event& event, Take take) const {
  const std::string id = lower(event.topic);
  for (const std::string& key : {id, keyed(id, event.entry->key), std::string(any_topic)}) {
    const auto listed = index_.find(key);
    if (listed == index_.end()) continue;
    const bool is_any = key == any_topic;
    for (const WatchPtr& watch : listed->second) {
      if ((!is_any || watch->covers(event)) && shows(*watch, id, event)) take(watch);
    }
  }
}

/// The usual case, in which all watchers get the very same update.
void Watches::deliver_single(const Change& change, std::uint64_t epoch) {
  std::vector<WatchPtr> due;
  for_each_concerned(change.events[0], [&](const WatchPtr& watch) { due.push_back(watch); });
  if (due.empty()) return;
  const Result<Update> update = Update{{epoch, change.revision}, false, change.events};
  for (const WatchPtr& watch : due) {
    if (!watch->ended) watch->watcher(update);
  }
}

void Watches::deliver(const Change& change, std::uint64_t epoch) {
  if (change.events.size() == 1) return deliver_single(change, epoch);
  // Gathered first, since a watcher may add or end watches.
  std::unordered_map<WatchPtr, std::vector<Event>> due;
  for (const Event& event : change.events) {
    for_each_concerned(event, [&](const WatchPtr& watch) { due[watch].push_back(event); });
  }
  for (auto& [watch, events] : due) {
    if (!watch->ended) watch->watcher(Update{{epoch, change.revision}, false, std::move(events)});
  }
}

void Watches::publish(Change change, std::uint64_t epoch) {
  if (change.events.empty()) return;
  for (const Event& event : change.events) history_bytes_ += weight_of(*event.entry);
  history_.push_back(std::move(change));
  while (history_bytes_ > history_limit_ && history_.size() > 1) {
    for (const Event& event : history_.front().events) history_bytes_ -= weight_of(*event.entry);
    floor_ = history_.front().revision;
    history_.pop_front();
    // The oldest changes have left the cache, so those that go next are fetched meanwhile.
    if (history_.size() > 4) {
      __builtin_prefetch(history_[4].events.data());
      __builtin_prefetch(history_[2].events[0].entry.get());
    }
  }
  if (!index_.empty()) deliver(history_.back(), epoch);
}

}  // namespace af::il
