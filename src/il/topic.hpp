#pragma once

#include <map>
#include <string>
#include <string_view>

#include "af/il.hpp"

namespace af::il {

/// Lists the topics. Writing or erasing a key there creates or removes one.
inline constexpr const char* topics_topic = "internalTopics";
/// The results of transactions that had an idempotency key. No client sees it.
inline constexpr const char* receipts_topic = "internalReceipts";

struct TopicConfig {
  std::string name;
  bool persistent = true;
  std::string key_field;
  bool requests = false;
};

/// Reads a value of `internalTopics`. `key` may be empty if the value has a name.
Result<TopicConfig> parse_topic_config(const std::string& key, std::string_view value);
/// With every field spelt out.
std::string to_text(const TopicConfig& config);

/// True if `name` fits `pattern`, in which `*` stands for any text. Both are in lower case.
bool matches(std::string_view pattern, std::string_view name);

struct Topic {
  TopicConfig config;
  std::map<std::string, EntryPtr, std::less<>> entries;
};

}  // namespace af::il
