#pragma once

#include <absl/container/btree_set.h>

#include <string>
#include <string_view>

#include "af/client.hpp"

namespace af::il {

/// Lists the topics. Writing or erasing a key there creates or removes one.
inline constexpr const char* topics_topic = "internalTopics";
/// The .proto files of typed topics, by name.
inline constexpr const char* types_topic = "internalTypes";
inline constexpr const char* tokens_topic = "internalTokens";
/// The results of transactions that may be sent again. No client sees them.
inline constexpr const char* receipts_topic = "internalReceipts";
inline constexpr const char* volatile_receipts_topic = "internalVolatileReceipts";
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

struct ByKey {
  using is_transparent = void;  // NOLINT(readability-identifier-naming)
  static std::string_view key_of(std::string_view key) { return key; }
  static std::string_view key_of(const EntryPtr& entry) { return entry->key; }
  template <class A, class B>
  bool operator()(const A& a, const B& b) const {
    return key_of(a) < key_of(b);
  }
};

struct Topic {
  TopicConfig config;
  /// A B-tree takes a fifth of the memory of a `std::map`. Each change invalidates its iterators.
  absl::btree_set<EntryPtr, ByKey> entries;

  /// Null if there is no such key.
  EntryPtr find(std::string_view key) const {
    const auto found = entries.find(key);
    return found == entries.end() ? nullptr : *found;
  }
};

}  // namespace af::il
