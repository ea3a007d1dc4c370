#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "af/client.hpp"

// Where a sandbox is in the IL. These are stored formats; docs/sandboxes.md describes them.
namespace af::model {

using Id = std::uint64_t;
inline constexpr std::int64_t format = 1;

/// All that is known of a sandbox beside its changes. Every step on it writes this, on condition that it is
/// unchanged.
struct Head {
  /// Change sets, undos and cancels each take one.
  Id next = 0;
  /// The change sets before it are in the snapshot.
  Id folded = 0;
  std::uint64_t unfolded = 0;
  /// They make the keys of its index, and of its snapshot, differ from earlier ones that are yet to be
  /// erased.
  std::uint64_t incarnation = 0;
  std::uint64_t generation = 0;
  /// What `next` was when it was last empty, here and in its basis.
  Id since = 0;
  Id base = 0;
  /// The same for those above its basis, the nearest first.
  std::vector<Id> outer;
  /// The last cancel, the first id that it dropped, and the cancel before it; each as the id after it, or 0.
  Id cancelled = 0;
  Id cancelled_since = 0;
  Id cancelled_before = 0;
  /// The changes before it went with a restart of the IL.
  Id lost = 0;
  /// Of the last change set, while the next may replace it.
  std::string last_author;
};
std::string to_text(const Head& head);
/// Throws an `Exception` for a newer format.
Head parse_head(std::string_view text);

struct Sandbox {
  std::string root;
  /// Empty for the root itself.
  std::string id;
  bool persisted = true;
  /// Empty for the root.
  std::string basis;

  std::string label() const { return id.empty() ? root : id; }
  std::string requests() const { return "SBRequests" + root + id; }
  std::string notifications() const { return "SBNotifications" + root + id; }
  std::string change_sets() const { return "SBChangeSets" + root + id; }
  std::string verdicts() const { return "SBValidated" + root + id; }
  /// The topic that has its head, snapshot and index: one that is as durable as its change sets.
  std::string store() const;

  std::string head_key() const;
  /// Before a target: its latest command among the folded ones, and the last id that touched it.
  std::string snapshot_prefix(const Head& head) const;
  std::string index_prefix(const Head& head) const;
};

inline constexpr std::size_t longest_name = 64;
/// Of a root or a sandbox. It becomes part of topics' names.
bool is_name(std::string_view name);

inline constexpr std::string_view head_prefix = "head/";
inline constexpr std::string_view list_prefix = "SBMgmtList";
std::string list_topic(const std::string& root);
std::string commands_topic(const std::string& root);
/// Where the replies to those go.
std::string notifications_topic(const std::string& root);
std::string rights_topic(const std::string& root);
/// The `store` of the root's sandboxes that are persisted, or of those that are not.
std::string store_topic(const std::string& root, bool persisted = true);
/// From its entry in the root's list.
Sandbox listed_sandbox(const std::string& root, const Entry& entry);

/// Keys of change sets sort by id.
std::string key_of(Id id);
std::optional<Id> id_in(std::string_view key);

}  // namespace af::model
