#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "il/topic.hpp"

namespace af::sandbox {

using Entries = std::map<std::string, EntryPtr, std::less<>>;

struct Table {
  il::TopicConfig config;
  /// Of its entry in `internalTopics`.
  Revision defined_at = 0;
  Entries entries;
};

/// A copy of the sandboxes' topics, by name in lower case. Only the watch changes it for good.
using Tables = std::map<std::string, Table>;
void apply(Tables& tables, const Event& event);

/// A transaction in the making. The tables show its writes until it goes, and then none of them.
class Draft {
 public:
  explicit Draft(Tables& tables) : tables_(tables) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  const Tables& tables() const { return tables_; }
  /// Null if there is no such topic.
  const Table* table(const std::string& topic) const;
  /// None if there is no such topic.
  const Entries& entries(const std::string& topic) const;
  EntryPtr get(const std::string& topic, std::string_view key) const;
  /// In key order, until `visit` returns false. That must not write.
  void scan(const std::string& topic, const std::string& prefix,
            const std::function<bool(const Entry&)>& visit) const;

  /// The transaction applies only if the key is as it was before the draft. This comes before any write to
  /// it.
  void depend_on(const std::string& topic, const std::string& key);
  void put(const std::string& topic, const std::string& key, std::string value);
  void erase(const std::string& topic, const std::string& key, std::string reply = {}, bool refuses = false);
  /// Makes the topic as described, and empty if it `starts_anew`. Else one that has entries keeps its
  /// durability.
  void define(il::TopicConfig config, bool starts_anew = false);
  void drop(const std::string& topic);

  std::size_t operations() const { return transaction_.operations.size(); }
  std::size_t bytes() const { return bytes_; }
  Transaction take() { return std::move(transaction_); }

 private:
  Table* find(const std::string& topic) const;
  void set(const std::string& topic, const std::string& key, EntryPtr entry);
  void depend_on_definition(const std::string& topic);

  Tables& tables_;
  Transaction transaction_;
  std::size_t bytes_ = 0;
  /// By the names that were asked for.
  mutable std::unordered_map<std::string, Table*> found_;
  std::set<std::pair<std::string, std::string>> depended_;
  std::vector<std::function<void()>> undo_;
};

}  // namespace af::sandbox
