#pragma once

#include <string>
#include <unordered_map>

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
  const std::unordered_map<std::string, Topic>& topics() const { return topics_; }

  void apply(const Event& event);
  void restore(const Checkpoint::Part& part);
  std::vector<Checkpoint::Part> persistent_parts() const;

 private:
  void put(Topic& topic, const EntryPtr& entry);

  Rules rules_;
  std::unordered_map<std::string, Topic> topics_;
  std::unordered_map<std::string, std::string> aliases_;
  std::unordered_map<std::string, const BuiltIn*> built_ins_;
};

Error no_such_topic(const State& state, std::string_view name);

inline constexpr std::string_view topics_id = "internaltopics";
inline constexpr std::string_view receipts_id = "internalreceipts";

}  // namespace af::il
