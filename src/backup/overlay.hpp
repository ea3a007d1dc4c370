#pragma once

#include <map>
#include <string>

#include "backup/topic_file.hpp"

namespace af::backup {

/// What the journal has beyond one topic's file.
struct Overlay {
  /// The topic was removed, so nothing of the file counts.
  bool starts_empty = false;
  Writes writes;
};
/// By topic, in lower case.
using Overlays = std::map<std::string, Overlay>;

void add_event(Overlays& overlays, const Event& event);

/// The definitions of a set's topics, as its own `internalTopics` and `internalTypes` have them.
class Definitions {
 public:
  /// Takes an entry of any topic, and keeps those of the two. Null erases the key.
  void note(const std::string& topic_id, const std::string& key, const EntryPtr& entry);

  /// The PERSISTENT topics, in lower case.
  std::vector<std::string> persistent() const;
  /// Null if there is no such PERSISTENT topic.
  const Entry* config_of(const std::string& id) const;
  Definition of(const std::string& id) const;

 private:
  std::map<std::string, EntryPtr> configs_;
  std::map<std::string, EntryPtr> types_;
};

}  // namespace af::backup
