#include "backup/overlay.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "il/state.hpp"

namespace af::backup {

void add_event(Overlays& overlays, const Event& event) {
  Overlay& overlay = overlays[lower(event.topic)];
  if (event.kind == Event::Kind::drop) {
    overlay = {true};
  } else {
    overlay.writes[event.entry->key] = event.kind == Event::Kind::put ? event.entry : nullptr;
  }
}

void Definitions::note(const std::string& topic_id, const std::string& key, const EntryPtr& entry) {
  if (topic_id == il::types_id) {
    types_.erase(key);
    if (entry) types_[key] = entry;
  } else if (topic_id == il::topics_id) {
    configs_.erase(lower(key));
    if (entry && dig(json_of(entry->value), "durability") == "PERSISTENT") configs_[lower(key)] = entry;
  }
}

std::vector<std::string> Definitions::persistent() const {
  std::vector<std::string> ids;
  ids.reserve(configs_.size());
  for (const auto& [id, entry] : configs_) ids.push_back(id);
  return ids;
}

const Entry* Definitions::config_of(const std::string& id) const {
  const auto found = configs_.find(id);
  return found == configs_.end() ? nullptr : found->second.get();
}

Definition Definitions::of(const std::string& id) const {
  const Entry& config = *configs_.at(id);
  Definition definition{config.key, config.value};
  for (std::vector<std::string> needed = {text_of(dig(json_of(config.value), "typeFile"))};
       !needed.empty();) {
    const auto file = types_.find(needed.back());
    needed.pop_back();
    if (file == types_.end() || !definition.types.emplace(file->first, file->second->value).second) continue;
    std::ranges::move(il::imports_of(text_of(dig(json_of(file->second->value), "proto"))),
                      std::back_inserter(needed));
  }
  return definition;
}

}  // namespace af::backup
