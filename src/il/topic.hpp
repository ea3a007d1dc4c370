#pragma once

#include <absl/container/btree_set.h>
#include <endian.h>

#include <array>
#include <bit>
#include <string>
#include <string_view>

#include "af/client.hpp"

namespace af::il {

/// Lists the topics. Writing or erasing a key there creates or removes one.
inline constexpr const char* topics_topic = "internalTopics";
/// The .proto files of typed topics, by name.
inline constexpr const char* types_topic = "internalTypes";
inline constexpr const char* tokens_topic = "internalTokens";
/// The results of transactions that may be sent again. No client sees them, or can give a topic such a name.
inline constexpr const char* receipts_topic = "~receipts";
inline constexpr const char* volatile_receipts_topic = "~volatile";
/// What the persistence service reports.
inline constexpr const char* backups_topic = "AFBackups";
inline constexpr const char* audit_topic = "AFAudit";
/// The beginnings of its keys. Each sort is kept apart, so that refusals cannot push changes out.
inline constexpr const char* audit_of_rights = "rights/";
inline constexpr const char* audit_of_refusals = "refusals/";

struct TopicConfig {
  std::string name;
  bool persistent = true;
  std::string key_field;
  bool requests = false;
  /// The full name of a Protobuf message, and its key in `internalTypes`; both empty for JSON.
  std::string type;
  std::string type_file;
  /// The principal that created it; empty for an admin.
  std::string owner;
  bool operator==(const TopicConfig&) const = default;
};

/// It begins with `AF` or `internal` and a capital, as no application's topic may.
bool is_framework_name(const std::string& name);

/// Reads a value of `internalTopics`. `key` may be empty if the value has a name.
Result<TopicConfig> parse_topic_config(const std::string& key, std::string_view value);
/// With every field spelt out.
std::string to_text(const TopicConfig& config);

/// A key's first bytes as a number. Where two differ, their order is that of the keys.
inline std::uint64_t lead_of(std::string_view key) {
  std::array<char, sizeof(std::uint64_t)> bytes{};
  key.copy(bytes.data(), bytes.size());
  return be64toh(std::bit_cast<std::uint64_t>(bytes));
}

/// An entry in a topic. Its lead decides most comparisons, each of which would otherwise miss the cache.
struct Filed : EntryPtr {
  explicit Filed(EntryPtr entry) : EntryPtr(std::move(entry)), lead(lead_of((*this)->key)) {}
  std::uint64_t lead;
};

/// A key to look for.
struct Sought {
  explicit Sought(std::string_view its_key) : key(its_key), lead(lead_of(key)) {}
  std::string_view key;
  std::uint64_t lead;
};

struct ByKey {
  using is_transparent = void;  // NOLINT(readability-identifier-naming)
  static std::string_view key_of(const Sought& sought) { return sought.key; }
  static std::string_view key_of(const Filed& entry) { return entry->key; }
  template <class A, class B>
  bool operator()(const A& a, const B& b) const {
    return a.lead != b.lead ? a.lead < b.lead : key_of(a) < key_of(b);
  }
};

struct Topic {
  TopicConfig config;
  /// A B-tree takes a fifth of the memory of a `std::map`. Each change invalidates its iterators.
  absl::btree_set<Filed, ByKey> entries;

  /// Null if there is no such key.
  EntryPtr find(std::string_view key) const {
    const auto found = entries.find(Sought(key));
    return found == entries.end() ? nullptr : EntryPtr(*found);
  }
};

}  // namespace af::il
