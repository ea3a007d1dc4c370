#include "il/draft.hpp"

#include <algorithm>

namespace af::il {

Draft::OverlayPtr& Draft::overlay(std::string_view name) {
  for (const auto& [known, place] : recent_) {
    if (place != nullptr && name == known) return *place;
  }
  const auto [found, fresh] = overlays_.try_emplace(state_.id_of(name));
  if (fresh) {
    const Topic* base = state_.find(found->first);
    if (base != nullptr) found->second = std::make_shared<Overlay>(Overlay{base->config, base});
  }
  recent_[oldest_++ % recent_.size()] = {std::string(name), &found->second};
  return found->second;
}

const TopicConfig* Draft::topic(std::string_view name) {
  const OverlayPtr& found = overlay(name);
  return found ? &found->config : nullptr;
}

EntryPtr Draft::in_base(const Overlay& source, std::string_view key) {
  return source.base == nullptr ? nullptr : source.base->find(key);
}

EntryPtr Draft::get(std::string_view topic, std::string_view key) {
  const Overlay& source = *overlay(topic);
  const auto slot = source.slots.find(key);
  return slot != source.slots.end() ? slot->second.entry : in_base(source, key);
}

EntryPtr Draft::before(std::string_view topic, std::string_view key) {
  const Overlay& source = *overlay(topic);
  const auto found = source.slots.find(key);
  if (found == source.slots.end()) return in_base(source, key);
  const Slot& slot = found->second;
  return slot.written != revision_ ? slot.entry : slot.earlier ? *slot.earlier : in_base(source, key);
}

Result<MessageType> Draft::type_of(const TopicConfig& topic) {
  return state_.schemas().type(topic.type_file, topic.type,
                               [this](const std::string& file) { return get(types_topic, file); });
}

std::vector<EntryPtr> Draft::list(std::string_view topic, std::string_view prefix) {
  const Overlay& source = *overlay(topic);
  std::vector<EntryPtr> entries;
  if (source.base != nullptr) {
    const auto& stored = source.base->entries;
    for (auto at = stored.lower_bound(Sought(prefix)); at != stored.end() && (*at)->key.starts_with(prefix);
         ++at) {
      if (!source.slots.contains((*at)->key)) entries.push_back(*at);
    }
  }
  const auto from_base = std::ssize(entries);
  for (auto at = source.slots.lower_bound(prefix); at != source.slots.end() && at->first.starts_with(prefix);
       ++at) {
    if (at->second.entry) entries.push_back(at->second.entry);
  }
  std::inplace_merge(entries.begin(), entries.begin() + from_base, entries.end(),
                     [](const EntryPtr& a, const EntryPtr& b) { return a->key < b->key; });
  return entries;
}

void Draft::write(Overlay& target, Event::Kind kind, std::string key, std::string value,
                  std::string requester) {
  const bool is_put = kind == Event::Kind::put;
  auto entry = std::make_shared<const Entry>(Entry{std::move(key), std::move(value), revision_, time_,
                                                   writer_->name, is_put && !target.config.type.empty()});
  const auto [slot, fresh] = target.slots.try_emplace(entry->key);
  slot_undo_.push_back({&target.slots, slot, fresh ? std::nullopt : std::optional(slot->second)});
  Slot& current = slot->second;
  if (std::exchange(current.written, revision_) != revision_ && !fresh) current.earlier = current.entry;
  // Nobody could see the first of two puts in one transaction, so the second takes its place.
  if (is_put && current.entry && current.entry->revision == revision_) {
    current.entry = events_[current.event].entry = std::move(entry);
    return;
  }
  current.entry = is_put ? entry : nullptr;
  current.event = events_.size();
  events_.push_back({kind, target.config.name, std::move(entry), std::move(requester)});
  is_persistent_.push_back(target.config.persistent);
}

void Draft::put(std::string_view topic, std::string key, std::string value) {
  write(*overlay(topic), Event::Kind::put, std::move(key), std::move(value));
}

void Draft::erase(std::string_view topic, std::string key, std::string reply, Event::Kind kind) {
  const EntryPtr erased = get(topic, key);
  Overlay& target = *overlay(topic);
  if (erased) {
    write(target, kind, std::move(key), std::move(reply), target.config.requests ? erased->writer : "");
  }
}

Draft::OverlayPtr& Draft::overlay_to_replace(const std::string& name) {
  OverlayPtr& current = overlay(name);
  topic_undo_.push_back({state_.id_of(name), current, current ? current->config : TopicConfig{}});
  return current;
}

void Draft::define_topic(const TopicConfig& config) {
  OverlayPtr& current = overlay_to_replace(config.name);
  if (!current) {
    current = std::make_shared<Overlay>();
    ++created_;
  }
  current->config = config;
  put(topics_topic, config.name, to_text(config));
}

void Draft::drop_topic(const std::string& name) {
  events_.push_back({Event::Kind::drop, name,
                     std::make_shared<const Entry>(Entry{"", "", revision_, time_, writer_->name})});
  is_persistent_.push_back(true);
  erase(topics_topic, name);
  overlay_to_replace(name) = nullptr;
}

void Draft::begin(Revision revision, Time time, const Principal& writer) {
  revision_ = revision;
  time_ = time;
  writer_ = &writer;
  events_.clear();
  // A write and its receipt.
  events_.reserve(2);
  is_persistent_.clear();
  slot_undo_.clear();
  topic_undo_.clear();
}

void Draft::abandon() {
  // Slots go first, while `topic_undo_` still keeps the overlays of dropped topics alive.
  for (auto undo = slot_undo_.rbegin(); undo != slot_undo_.rend(); ++undo) {
    if (undo->before) {
      undo->slot->second = *undo->before;
    } else {
      undo->slots->erase(undo->slot);
    }
  }
  for (auto undo = topic_undo_.rbegin(); undo != topic_undo_.rend(); ++undo) {
    overlays_[undo->id] = undo->before;
    if (undo->before) {
      undo->before->config = undo->config;
    } else {
      --created_;
    }
  }
}

std::vector<Event> Draft::keep(std::vector<Event>& persistent) {
  persistent.reserve(static_cast<std::size_t>(std::ranges::count(is_persistent_, true)));
  for (std::size_t i = 0; i < events_.size(); ++i) {
    if (is_persistent_[i]) persistent.push_back(events_[i]);
  }
  added_bytes_ += additions_.emplace_back(revision_, open_bytes()).second;
  changes_topics_ |= !topic_undo_.empty();
  return std::move(events_);
}

std::size_t Draft::open_bytes() const {
  std::size_t bytes = 0;
  for (const Event& event : events_) bytes += event.kind == Event::Kind::put ? weight_of(*event.entry) : 0;
  return bytes;
}

void Draft::forget_until(Revision revision) {
  for (; !additions_.empty() && additions_.front().first <= revision; additions_.pop_front()) {
    added_bytes_ -= additions_.front().second;
  }
  for (const auto& [id, held] : overlays_) {
    if (held) std::erase_if(held->slots, [&](const auto& slot) { return slot.second.written <= revision; });
  }
  if (changes_topics_) return;
  recent_ = {};
  std::erase_if(overlays_, [](const auto& each) { return !each.second || each.second->slots.empty(); });
}

}  // namespace af::il
