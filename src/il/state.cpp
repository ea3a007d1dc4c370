#include "il/state.hpp"

#include "base/text.hpp"

namespace af::il {

State::State(Rules rules) : rules_(std::move(rules)) {
  rules_.topics.push_back({.config = {.name = topics_topic, .key_field = "name"}});
  topics_[std::string(receipts_id)].config.name = receipts_topic;
  Topic& list = topics_[std::string(topics_id)];
  for (const BuiltIn& topic : rules_.topics) {
    const std::string id = lower(topic.config.name);
    built_ins_[id] = &topic;
    for (const std::string& alias : topic.aliases) aliases_[lower(alias)] = id;
    topics_[id].config = topic.config;
    // These entries come from the program, not from the log, and belong to the very first revision.
    list.entries[topic.config.name] =
        std::make_shared<const Entry>(Entry{topic.config.name, to_text(topic.config), 1, {}, "afd"});
  }
}

std::string State::id_of(std::string_view name) const {
  std::string id = lower(name);
  const auto alias = aliases_.find(id);
  return alias == aliases_.end() ? id : alias->second;
}

const Topic* State::find(const std::string& id) const {
  const auto found = topics_.find(id);
  return found == topics_.end() ? nullptr : &found->second;
}

const BuiltIn* State::built_in(const std::string& id) const {
  const auto found = built_ins_.find(id);
  return found == built_ins_.end() ? nullptr : found->second;
}

void State::put(Topic& topic, const EntryPtr& entry) {
  topic.entries.insert_or_assign(topic.entries.end(), entry->key, entry);
  if (topic.config.name == topics_topic) {
    topics_[lower(entry->key)].config = *parse_topic_config(entry->key, entry->value);
  }
}

void State::apply(const Event& event) {
  const std::string id = lower(event.topic);
  if (event.kind == Event::Kind::drop) {
    topics_.erase(id);
  } else if (event.kind == Event::Kind::put) {
    put(topics_.at(id), event.entry);
  } else {
    topics_.at(id).entries.erase(event.entry->key);
  }
}

void State::restore(const Checkpoint::Part& part) {
  Topic& topic = topics_.at(lower(part.topic));
  for (const EntryPtr& entry : part.entries) put(topic, entry);
}

std::vector<Checkpoint::Part> State::persistent_parts() const {
  std::vector<Checkpoint::Part> parts = {{topics_topic}};
  for (const auto& [id, topic] : topics_) {
    if (!topic.config.persistent) continue;
    const bool is_list = id == topics_id;
    Checkpoint::Part& part =
        is_list ? parts.front() : parts.emplace_back(Checkpoint::Part{topic.config.name});
    part.entries.reserve(topic.entries.size());
    for (const auto& [key, entry] : topic.entries) {
      if (!is_list || built_in(lower(key)) == nullptr) part.entries.push_back(entry);
    }
  }
  return parts;
}

Error no_such_topic(const State& state, std::string_view name) {
  std::vector<std::string> names;
  for (const auto& [key, entry] : state.find(std::string(topics_id))->entries) {
    if (names.size() < 200) names.push_back(key);
  }
  const std::string hint = suggestion(name, names);
  return {Code::no_topic, "There is no topic " + quote(name) + "." +
                              (hint.empty() ? " Writing that key to internalTopics creates it." : hint)};
}

}  // namespace af::il
