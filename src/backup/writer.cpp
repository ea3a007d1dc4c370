#include "backup/writer.hpp"

#include "base/data_folder.hpp"
#include "base/text.hpp"
#include "il/state.hpp"

namespace af::backup {
namespace {

const std::filesystem::path& with_topics_folder(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder / "topics");
  return folder;
}

}  // namespace

Writer::Writer(std::filesystem::path folder)
    : folder_(std::move(folder)), journal_(with_topics_folder(folder_)) {
  for (const std::string& id : {std::string(il::types_id), std::string(il::topics_id)}) {
    if (!journal_.topics().contains(id)) continue;
    TopicFile(file_of(id)).read([&](const EntryPtr& entry) { definitions_.note(id, entry->key, entry); });
  }
  for (const il::Change& change : journal_.changes()) {
    for (const Event& event : change.events) take(event);
  }
  // A write would make a lost file anew, with nothing to show that it lacks what came before.
  for (const auto& [id, revision] : journal_.topics()) {
    if ((!overlays_.contains(id) || !overlays_.at(id).starts_empty) && !TopicFile(file_of(id)).is_written()) {
      throw std::runtime_error(quote(file_of(id).string()) + " is empty");
    }
  }
}

void Writer::take(const Event& event) {
  add_event(overlays_, event);
  definitions_.note(lower(event.topic), event.entry->key,
                    event.kind == Event::Kind::put ? event.entry : nullptr);
  journal_bytes_ += il::weight_of(*event.entry);
}

void Writer::append(const Origin& origin, std::vector<il::Change> changes) {
  for (il::Change& change : changes) {
    std::vector<Event> kept;
    for (Event& event : change.events) {
      if (event.topic != il::topics_topic && definitions_.config_of(lower(event.topic)) == nullptr) continue;
      take(kept.emplace_back(std::move(event)));
    }
    change.events = std::move(kept);
  }
  journal_.append(origin, std::move(changes));
}

void Writer::checkpoint() {
  if (overlays_.empty()) return;
  const bool has_new_types = overlays_.contains(std::string(il::types_id));
  const Writes configs = overlays_[std::string(il::topics_id)].writes;
  Files topics;
  for (const std::string& id : definitions_.persistent()) {
    topics[id] = journal_.topics().contains(id) ? journal_.topics().at(id) : 0;
    const Entry& config = *definitions_.config_of(id);
    if (configs.contains(config.key) || (has_new_types && contains(config.value, "\"typeFile\""))) {
      overlays_[id];
    }
  }
  for (const auto& [id, overlay] : overlays_) {
    if (overlay.starts_empty) {
      // SQLite would play a journal that is left into the next file of this name.
      std::filesystem::remove(file_of(id).string() + "-journal");
      std::filesystem::remove(file_of(id));
    }
    const bool is_unchanged = id == il::topics_id && overlay.writes.empty();
    if (!topics.contains(id) || is_unchanged) continue;
    if (!overlay.starts_empty && journal_.topics().contains(id) && !std::filesystem::exists(file_of(id))) {
      throw std::runtime_error(quote(file_of(id).string()) + " has gone");
    }
    TopicFile::write(file_of(id), origin(), definitions_.of(id), overlay.writes);
    topics[id] = origin().cursor.revision;
  }
  sync_path(folder_ / "topics");
  journal_.checkpointed(std::move(topics));
  overlays_.clear();
  journal_bytes_ = 0;
}

void Writer::fill(const std::string& id, const std::vector<EntryPtr>& entries) {
  Writes writes;
  for (const EntryPtr& entry : entries) {
    writes.emplace_hint(writes.end(), entry->key, entry);
    definitions_.note(id, entry->key, entry);
  }
  if (definitions_.config_of(id) != nullptr) {
    TopicFile::write(file_of(id), origin(), definitions_.of(id), writes);
  }
}

void Writer::copy_to(const std::filesystem::path& folder, const Files& topics, bool are_final) const {
  Journal journal(with_topics_folder(folder));
  for (const auto& [id, revision] : topics) {
    const std::filesystem::path copy = topic_file_in(folder, id);
    are_final ? std::filesystem::create_hard_link(file_of(id), copy)
              : void(std::filesystem::copy_file(file_of(id), copy));
    sync_path(copy);
  }
  sync_path(folder / "topics");
  journal.append(origin(), {});
  journal.checkpointed(topics);
}

void copy_topic(const Reader& set, const Reader::Topic& topic, const std::filesystem::path& folder) {
  constexpr std::size_t most_held_bytes = std::size_t{16} << 20;
  Journal journal(with_topics_folder(folder));
  Writes writes;
  std::size_t held_bytes = 0;
  const auto write = [&] {
    TopicFile::write(topic_file_in(folder, topic.id), set.origin(), topic.definition,
                     std::exchange(writes, {}));
    held_bytes = 0;
  };
  set.read(topic.id, [&](const EntryPtr& entry) {
    writes.emplace_hint(writes.end(), entry->key, entry);
    held_bytes += il::weight_of(*entry);
    if (held_bytes > most_held_bytes) write();
  });
  write();
  journal.append(set.origin(), {});
  journal.checkpointed({{topic.id, set.origin().cursor.revision}});
}

}  // namespace af::backup
