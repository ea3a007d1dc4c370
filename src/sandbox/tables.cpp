#include "sandbox/tables.hpp"

#include "base/text.hpp"

namespace af::sandbox {

void apply(Tables& tables, const Event& event) {
  const Entry& entry = *event.entry;
  if (event.kind == Event::Kind::drop) {
    tables.erase(lower(event.topic));
  } else if (event.topic == il::topics_topic) {
    if (event.kind != Event::Kind::put) return;
    Table& table = tables[lower(entry.key)];
    table.config = il::parse_topic_config(entry.key, entry.value).value();
    table.defined_at = entry.revision;
  } else if (event.kind == Event::Kind::put) {
    Entries& entries = tables[lower(event.topic)].entries;
    entries.insert_or_assign(entries.end(), entry.key, event.entry);
  } else {
    tables[lower(event.topic)].entries.erase(entry.key);
  }
}

Draft::~Draft() {
  for (; !undo_.empty(); undo_.pop_back()) undo_.back()();
}

Table* Draft::find(const std::string& topic) const {
  const auto [known, is_new] = found_.try_emplace(topic);
  if (!is_new) return known->second;
  const auto found = tables_.find(lower(topic));
  return known->second = found == tables_.end() ? nullptr : &found->second;
}

const Table* Draft::table(const std::string& topic) const {
  return find(topic);
}

const Entries& Draft::entries(const std::string& topic) const {
  static const Entries none;
  const Table* found = table(topic);
  return found != nullptr ? found->entries : none;
}

EntryPtr Draft::get(const std::string& topic, std::string_view key) const {
  const Entries& all = entries(topic);
  const auto found = all.find(key);
  return found == all.end() ? nullptr : found->second;
}

void Draft::scan(const std::string& topic, const std::string& prefix,
                 const std::function<bool(const Entry&)>& visit) const {
  const Entries& all = entries(topic);
  for (auto at = all.lower_bound(prefix);
       at != all.end() && at->first.starts_with(prefix) && visit(*at->second);) {
    ++at;
  }
}

void Draft::depend_on(const std::string& topic, const std::string& key) {
  const Table* source = table(topic);
  // A condition on a topic that the draft itself makes would fail.
  if (source == nullptr || source->defined_at == 0 || !depended_.emplace(lower(topic), key).second) return;
  const EntryPtr entry = get(topic, key);
  transaction_.require(topic, key, entry ? entry->revision : Condition::absent);
}

void Draft::depend_on_definition(const std::string& topic) {
  if (!depended_.emplace("", lower(topic)).second) return;
  transaction_.require(il::topics_topic, topic,
                       table(topic) != nullptr ? table(topic)->defined_at : Condition::absent);
}

void Draft::set(const std::string& topic, const std::string& key, EntryPtr entry) {
  Entries& all = find(topic)->entries;
  const auto place = all.try_emplace(key).first;
  if (!entry) {
    undo_.emplace_back([&all, node = std::make_shared<Entries::node_type>(all.extract(place))] {
      all.insert(std::move(*node));
    });
    return;
  }
  // An entry that a later write erases comes back as the same node.
  undo_.emplace_back([&all, &own = *place, before = std::exchange(place->second, std::move(entry))] {
    before ? void(own.second = before) : void(all.erase(all.find(own.first)));
  });
}

void Draft::put(const std::string& topic, const std::string& key, std::string value) {
  bytes_ += topic.size() + key.size() + value.size();
  set(topic, key, std::make_shared<const Entry>(Entry{key, value}));
  transaction_.put(topic, key, std::move(value));
}

void Draft::erase(const std::string& topic, const std::string& key, std::string reply, bool refuses) {
  if (!get(topic, key)) return;
  bytes_ += topic.size() + key.size() + reply.size();
  refuses ? transaction_.refuse(topic, key, std::move(reply))
          : transaction_.erase(topic, key, std::move(reply));
  // Last, since `key` may be the entry's own.
  set(topic, std::string(key), nullptr);
}

void Draft::define(il::TopicConfig config, bool starts_anew) {
  if (const Table* present = table(config.name)) {
    const il::TopicConfig& own = present->config;
    if (!starts_anew && !present->entries.empty()) config.persistent = own.persistent;
    const bool can_stay =
        own.persistent == config.persistent && own.type.empty() && (!starts_anew || present->entries.empty());
    if (can_stay && own.requests == config.requests && own.key_field.empty()) return;
    if (!can_stay) drop(config.name);
  }
  depend_on_definition(config.name);
  const auto [place, is_new] = tables_.try_emplace(lower(config.name));
  undo_.emplace_back(
      [this, id = place->first, is_new = is_new, before = std::exchange(place->second.config, config)] {
        is_new ? void(tables_.erase(id)) : void(tables_.at(id).config = before);
      });
  found_.clear();
  transaction_.put(il::topics_topic, config.name, il::to_text(config));
}

void Draft::drop(const std::string& topic) {
  if (table(topic) == nullptr) return;
  depend_on_definition(topic);
  // As a node, so that the undoing of earlier writes finds the table where it was.
  undo_.emplace_back([this, node = std::make_shared<Tables::node_type>(tables_.extract(lower(topic)))] {
    tables_.insert(std::move(*node));
  });
  found_.clear();
  transaction_.erase(il::topics_topic, topic);
}

}  // namespace af::sandbox
