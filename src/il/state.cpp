#include "il/state.hpp"

#include "base/text.hpp"
#include "il/grant.hpp"

namespace af::il {

State::State(Rules rules) : rules_(std::move(rules)) {
  rules_.topics.push_back({.config = {.name = topics_topic, .key_field = "name"}});
  rules_.topics.push_back({.config = {types_topic}});
  rules_.topics.push_back({.config = {tokens_topic}, .hook = write_grant, .admin_only = true});
  rules_.topics.push_back({.config = {backups_topic}});
  rules_.topics.push_back({.config = {audit_topic}, .read_only = true});
  topics_[lower(receipts_topic)].config = {receipts_topic};
  topics_[lower(volatile_receipts_topic)].config = {volatile_receipts_topic, false};
  Topic& list = topics_[std::string(topics_id)];
  for (const BuiltIn& topic : rules_.topics) {
    const std::string id = lower(topic.config.name);
    built_ins_[id] = &topic;
    for (const std::string& alias : topic.aliases) aliases_[lower(alias)] = id;
    topics_[id].config = topic.config;
    // These entries come from the program, not from the log, and belong to the very first revision.
    list.entries.emplace(
        std::make_shared<const Entry>(Entry{topic.config.name, to_text(topic.config), 1, {}, "afd"}));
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

std::string_view State::target_of(std::string_view topic) const {
  const BuiltIn* found = built_in(id_of(topic));
  return found == nullptr || found->acts_on.empty() ? topic : found->acts_on;
}

EntryPtr State::get(std::string_view topic, std::string_view key) const {
  const Topic* source = find(id_of(topic));
  return source == nullptr ? nullptr : source->find(key);
}

std::optional<MessageType> State::type_of(std::string_view topic) const {
  const Topic* source = find(id_of(topic));
  if (source == nullptr || source->config.type.empty()) return std::nullopt;
  auto type = schemas_.type(source->config.type_file, source->config.type,
                            [this](const std::string& file) { return get(types_topic, file); });
  return type ? std::optional(std::move(*type)) : std::nullopt;
}

void State::seed() {
  for (const BuiltIn& topic : rules_.topics) {
    for (const auto& [key, value] : topic.seed) {
      put(topics_.at(lower(topic.config.name)),
          std::make_shared<const Entry>(Entry{key, value, 1, {}, "afd"}));
    }
  }
}

void State::put(Topic& topic, const EntryPtr& entry) {
  // A checkpoint comes in key order, hence the hint.
  const std::size_t before = topic.entries.size();
  const auto place = topic.entries.insert(topic.entries.end(), Filed(entry));
  bytes_ += weight_of(*entry);
  // The key stays the same, and so the order.
  if (topic.entries.size() == before) {
    bytes_ -= weight_of(*std::exchange(const_cast<EntryPtr&>(static_cast<const EntryPtr&>(*place)), entry));
  }
  if (topic.config.name == topics_topic) {
    topics_[lower(entry->key)].config = *parse_topic_config(entry->key, entry->value);
  }
}

void State::apply(const Event& event) {
  const std::string id = lower(event.topic);
  if (event.kind == Event::Kind::drop) {
    for (const EntryPtr& entry : topics_.at(id).entries) bytes_ -= weight_of(*entry);
    topics_.erase(id);
  } else if (event.kind == Event::Kind::put) {
    put(topics_.at(id), event.entry);
  } else if (const auto erased = topics_.at(id).entries.extract(Sought(event.entry->key))) {
    bytes_ -= weight_of(*erased.value());
  }
}

void State::restore(const Checkpoint::Part& part) {
  Topic& topic = topics_.at(lower(part.topic));
  for (const EntryPtr& entry : part.entries) put(topic, entry);
}

std::vector<Checkpoint::Part> State::parts(bool with_volatile) const {
  std::vector<Checkpoint::Part> parts = {{topics_topic}};
  for (const auto& [id, topic] : topics_) {
    if (!topic.config.persistent && !with_volatile) continue;
    const bool is_list = id == topics_id;
    Checkpoint::Part& part =
        is_list ? parts.front() : parts.emplace_back(Checkpoint::Part{topic.config.name});
    part.entries.reserve(topic.entries.size());
    for (const EntryPtr& entry : topic.entries) {
      if (!is_list || built_in(lower(entry->key)) == nullptr) part.entries.push_back(entry);
    }
  }
  return parts;
}

Error no_such_topic(const State& state, const Principal& principal, std::string_view name) {
  std::vector<std::string> names;
  for (const EntryPtr& entry : state.find(std::string(topics_id))->entries) {
    const std::string& key = entry->key;
    if (names.size() == 200) break;
    if (may_read(state, principal, lower(key)) && !equal_ignoring_case(key, name)) names.push_back(key);
  }
  const std::string hint = suggestion(name, names);
  return {Code::no_topic, "There is no topic " + quote(name) + "." +
                              (hint.empty() ? " Writing that key to internalTopics creates it." : hint)};
}

}  // namespace af::il
