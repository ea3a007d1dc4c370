#pragma once

#include <optional>
#include <set>
#include <vector>

#include "backup/journal.hpp"
#include "backup/overlay.hpp"

namespace af::backup {

/// A set as of one revision: its topic files, with its journal over them. It changes none of their data.
class Reader {
 public:
  struct Topic {
    std::string id;
    Definition definition;
  };

  /// Throws if the folder holds no set, or one of a newer format. Damage is noted, and passed over.
  explicit Reader(const std::filesystem::path& folder);

  const Origin& origin() const { return origin_; }
  /// Those that are not known to be damaged, by id.
  const std::vector<Topic>& topics() const { return topics_; }
  /// Null if there is none.
  const Topic* find(std::string_view name) const;
  /// One line for each file.
  const std::vector<std::string>& damage() const { return damage_; }

  /// Reads everything, so that `topics` has only whole ones. Gives the number of entries in each.
  std::map<std::string, std::uint64_t> verify();
  /// In key order. Throws if the file is damaged.
  void read(const std::string& id, const std::function<void(const EntryPtr&)>& each) const;

 private:
  std::optional<Files> read_journal();
  void note_damage(const std::filesystem::path& file, const std::string& why);

  std::filesystem::path folder_;
  Origin origin_;
  Overlays overlays_;
  /// Those whose files count.
  std::set<std::string> filed_;
  std::vector<Topic> topics_;
  std::vector<std::string> damage_;
};

}  // namespace af::backup
