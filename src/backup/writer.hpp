#pragma once

#include "backup/journal.hpp"
#include "backup/overlay.hpp"
#include "backup/reader.hpp"

namespace af::backup {

/// Keeps one set current. After a failure it must be opened anew; its files are still whole.
class Writer {
 public:
  /// Opens the set, or begins an empty one.
  explicit Writer(std::filesystem::path folder);

  const Origin& origin() const { return journal_.origin(); }
  const std::filesystem::path& folder() const { return folder_; }
  const Definitions& definitions() const { return definitions_; }
  /// The weight of what the files lack.
  std::size_t journal_bytes() const { return journal_bytes_; }

  /// Events of topics that have no PERSISTENT definition are left out.
  void append(const Origin& origin, std::vector<il::Change> changes);
  void checkpoint();
  /// While a set is first filled: entries that were read at any time since its first origin. Once the journal
  /// has passed that time, the set is of one revision.
  void fill(const std::string& id, const std::vector<EntryPtr>& entries);

  /// Makes a set of these topics in an empty folder. It comes after a checkpoint. Files that will never be
  /// written again are linked, which needs no room.
  void copy_to(const std::filesystem::path& folder, const Files& topics, bool are_final) const;
  const Files& topics() const { return journal_.topics(); }

 private:
  std::filesystem::path file_of(const std::string& id) const { return topic_file_in(folder_, id); }
  void take(const Event& event);

  std::filesystem::path folder_;
  Journal journal_;
  Definitions definitions_;
  Overlays overlays_;
  std::size_t journal_bytes_ = 0;
};

/// Makes a set of one whole topic of `set`, in an empty folder. The others may be damaged.
void copy_topic(const Reader& set, const Reader::Topic& topic, const std::filesystem::path& folder);

}  // namespace af::backup
