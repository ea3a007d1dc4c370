#pragma once

#include <string>
#include <unordered_map>

#include "il/message_type.hpp"
#include "il/rules.hpp"
#include "il/storage.hpp"
#include "il/topic.hpp"

namespace af::il {

/// What has been committed. Readers see this and nothing else.
class State {
 public:
  explicit State(Rules rules);

  const Rules& rules() const { return rules_; }
  /// The one spelling of a topic's name or second name, whether or not it exists.
  std::string id_of(std::string_view name) const;
  const Topic* find(const std::string& id) const;
  const BuiltIn* built_in(const std::string& id) const;
  /// The topic that a write to `topic` changes, and so needs the right to: usually that one.
  std::string_view target_of(std::string_view topic) const;
  const std::unordered_map<std::string, Topic>& topics() const { return topics_; }
  /// Null if there is no such topic or key.
  EntryPtr get(std::string_view topic, std::string_view key) const;
  /// None for a JSON topic, or one that does not exist.
  std::optional<MessageType> type_of(std::string_view topic) const;
  Schemas& schemas() const { return schemas_; }
  /// The `weight_of` all entries.
  std::size_t bytes() const { return bytes_; }

  /// For an IL that has no checkpoint yet.
  void seed();
  void apply(const Event& event);
  void restore(const Checkpoint::Part& part);
  std::vector<Checkpoint::Part> parts(bool with_volatile) const;

 private:
  void put(Topic& topic, const EntryPtr& entry);

  Rules rules_;
  std::unordered_map<std::string, Topic> topics_;
  std::unordered_map<std::string, std::string> aliases_;
  std::unordered_map<std::string, const BuiltIn*> built_ins_;
  mutable Schemas schemas_;
  std::size_t bytes_ = 0;
};

/// Roughly the memory that an entry takes.
inline std::size_t weight_of(const Entry& entry) {
  constexpr std::size_t overhead = 256;
  return overhead + entry.key.size() + entry.value.size();
}

Error no_such_topic(const State& state, const Principal& principal, std::string_view name);

inline constexpr std::string_view topics_id = "internaltopics";
inline constexpr std::string_view types_id = "internaltypes";

inline bool is_hidden(std::string_view id) {
  return id.starts_with('~');
}

}  // namespace af::il
