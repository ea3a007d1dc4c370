#include "backup/reader.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/crypto.hpp"
#include "base/text.hpp"
#include "il/state.hpp"

namespace af::backup {

namespace fs = std::filesystem;

namespace {

struct ScratchCopy {
  explicit ScratchCopy(const fs::path& journal) {
    fs::create_directory(folder);
    fs::permissions(folder, fs::perms::owner_all);
    for (const fs::path& file : {journal, fs::path(journal.string() + "-wal")}) {
      if (!fs::exists(file)) continue;
      fs::copy_file(file, folder / file.filename());
      fs::permissions(folder / file.filename(), fs::perms::owner_read | fs::perms::owner_write);
    }
  }
  ScratchCopy(const ScratchCopy&) = delete;
  ScratchCopy& operator=(const ScratchCopy&) = delete;
  ~ScratchCopy() {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }

  fs::path folder = fs::temp_directory_path() / ("af-journal-" + random_hex(8));
};

}  // namespace

Reader::Reader(const fs::path& folder) : folder_(folder) {
  // First, as a newer format may have another layout.
  const std::optional<Files> listed = read_journal();
  if (!is_set(folder)) throw std::runtime_error(quote(folder.string()) + " holds no backup");
  std::map<std::string, Definition> found;
  const auto open = [&](const fs::path& file, Revision least) {
    try {
      const TopicFile topic(file);
      if (!topic.is_written()) throw std::runtime_error("it is empty");
      const Revision revision = topic.origin().cursor.revision;
      if (listed && (revision < least || revision > origin_.cursor.revision)) {
        throw std::runtime_error(
            "it is of another time than the journal. Copy a snapshot, or the volume of a service that is "
            "stopped");
      }
      found[*filed_.insert(lower(topic.definition().name)).first] = topic.definition();
      if (!listed && topic.origin().cursor.revision > origin_.cursor.revision) origin_ = topic.origin();
    } catch (const NewerFormat&) {
      throw;
    } catch (const std::exception& error) {
      note_damage(file, error.what());
    }
  };
  // A file that the journal does not list is from a checkpoint that broke off, and the journal has all of it.
  std::set<std::string> lost;
  for (const auto& [id, revision] : listed.value_or(Files{})) {
    if (overlays_.contains(id) && overlays_.at(id).starts_empty) continue;
    open(topic_file_in(folder, id), revision);
    if (!filed_.contains(id)) lost.insert(id);
  }
  for (const fs::directory_entry& file : fs::directory_iterator(folder / "topics")) {
    if (!listed && file.path().extension() == ".db") open(file, 0);
  }

  // The journal may have defined topics, or changed them, since the files were written.
  Definitions latest;
  for (const auto& [id, definition] : found) {
    latest.note(std::string(il::topics_id), definition.name,
                std::make_shared<const Entry>(Entry{definition.name, definition.config}));
    for (const auto& [file, text] : definition.types) {
      latest.note(std::string(il::types_id), file, std::make_shared<const Entry>(Entry{file, text}));
    }
  }
  for (const std::string& id : {std::string(il::types_id), std::string(il::topics_id)}) {
    try {
      if (id == il::types_id && filed_.contains(id)) {
        read(id, [&](const EntryPtr& entry) { latest.note(id, entry->key, entry); });
      }
    } catch (const std::exception&) {
      // `verify` names it, and each topic's file has its own type.
    }
    for (const auto& [key, entry] : overlays_[id].writes) latest.note(id, key, entry);
  }
  for (const std::string& id : latest.persistent()) {
    if (!lost.contains(id)) topics_.push_back({id, latest.of(id)});
  }
}

std::optional<Files> Reader::read_journal() {
  const fs::path file = folder_ / Journal::file_name;
  try {
    if (!fs::exists(file) || fs::file_size(file) == 0) throw std::runtime_error("it is missing");
    // SQLite reads a WAL only where it can write.
    std::optional<ScratchCopy> copy;
    if (access(folder_.c_str(), W_OK) != 0) copy.emplace(file);
    Journal journal(copy ? copy->folder : folder_);
    for (const il::Change& change : journal.changes()) {
      for (const Event& event : change.events) add_event(overlays_, event);
    }
    origin_ = journal.origin();
    return journal.topics();
  } catch (const NewerFormat&) {
    throw;
  } catch (const std::exception& error) {
    overlays_.clear();
    note_damage(file,
                std::string(error.what()) +
                    "; without it the last seconds are lost, and the topics may not be of one revision");
    return std::nullopt;
  }
}

void Reader::note_damage(const fs::path& file, const std::string& why) {
  damage_.push_back(printable(file.string() + " is damaged: " + why + "."));
}

const Reader::Topic* Reader::find(std::string_view name) const {
  const auto found = std::ranges::find(topics_, lower(name), &Topic::id);
  return found == topics_.end() ? nullptr : &*found;
}

std::map<std::string, std::uint64_t> Reader::verify() {
  std::map<std::string, std::uint64_t> counts;
  std::erase_if(topics_, [&](const Topic& topic) {
    std::uint64_t count = 0;
    try {
      read(topic.id, [&](const EntryPtr&) { ++count; });
      counts[topic.id] = count;
    } catch (const std::exception& error) {
      note_damage(topic_file_in(folder_, topic.id), error.what());
    }
    return !counts.contains(topic.id);
  });
  return counts;
}

void Reader::read(const std::string& id, const std::function<void(const EntryPtr&)>& each) const {
  static const Writes none;
  const Writes& writes = overlays_.contains(id) ? overlays_.at(id).writes : none;
  auto next = writes.begin();
  const auto give_next = [&] {
    if (next->second) each(next->second);
    ++next;
  };
  if (filed_.contains(id)) {
    TopicFile(topic_file_in(folder_, id)).read([&](const EntryPtr& stored) {
      while (next != writes.end() && next->first < stored->key) give_next();
      next != writes.end() && next->first == stored->key ? give_next() : each(stored);
    });
  }
  while (next != writes.end()) give_next();
}

}  // namespace af::backup
