#include "persistence/restore.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"
#include "il/topic.hpp"

namespace af::persistence {
namespace {

/// Of one transaction. A set that fits into one comes back all at once.
constexpr std::size_t chunk_entries = 20'000;
constexpr std::size_t chunk_bytes = std::size_t{4} << 20;

bool is_passing(const Error& error) {
  return error.code == Code::unavailable || error.code == Code::in_doubt ||
         error.code == Code::storage_full || error.code == Code::unauthenticated ||
         error.code == Code::forbidden;
}

/// What the set has of one topic within a range of keys.
struct Stretch {
  std::string topic;
  std::string type;
  std::string after;
  /// It reaches to the topic's end, not only to its last entry.
  bool is_last = false;
  std::vector<EntryPtr> entries;
};

class Restorer {
 public:
  Restorer(Il& il, bool overwrites, RestoreProgress& progress, const std::function<void()>& on_progress)
      : il_(il), overwrites_(overwrites), progress_(progress), on_progress_(on_progress) {}

  void note(const std::string& problem) {
    constexpr std::size_t most_problems = 100;
    if (progress_.problems.size() < most_problems && std::ranges::count(progress_.problems, problem) == 0) {
      progress_.problems.push_back(problem);
    }
  }

  /// Returns false if the topic cannot be had as it was.
  bool define(const backup::Definition& definition) {
    Transaction transaction;
    for (const auto& [file, text] : definition.types) {
      put_definition(transaction, il::types_topic, file, text);
    }
    if (!definition.name.empty()) {
      put_definition(transaction, il::topics_topic, definition.name, definition.config);
    }
    const auto made = transaction.operations.empty() ? Commit{} : il_.commit(transaction);
    if (made) return true;
    if (made.error().code == Code::condition_failed) return define(definition);
    if (is_passing(made.error())) throw Exception(made.error());
    note((definition.name.empty() ? "The types were" : "The topic " + definition.name + " was") +
         " not restored: " + made.error().message);
    return false;
  }

  void add_topic(const backup::Reader& set, const backup::Reader::Topic& topic) {
    const il::TopicConfig config =
        il::parse_topic_config(topic.definition.name, topic.definition.config).value();
    if (config.requests) return;
    const std::string after = topic.id == progress_.topic ? progress_.key : "";
    stretches_.push_back({config.name, config.type, after});
    set.read(topic.id, [&](const EntryPtr& entry) {
      if (entry->key <= after) return;
      stretches_.back().entries.push_back(entry);
      bytes_ += entry->key.size() + entry->value.size();
      if (++count_ < chunk_entries && bytes_ < chunk_bytes) return;
      flush();
      stretches_.push_back({config.name, config.type, entry->key});
    });
    stretches_.back().is_last = true;
  }

  void flush() {
    if (stretches_.empty()) return;
    const Stretch& last = stretches_.back();
    std::pair reached(lower(last.topic), last.entries.empty() ? last.after : last.entries.back()->key);
    while (!try_to_write()) on_progress_();
    std::tie(progress_.topic, progress_.key) = std::move(reached);
    stretches_.clear();
    count_ = bytes_ = 0;
    on_progress_();
  }

 private:
  void put_definition(Transaction& transaction, const char* list, const std::string& key,
                      const std::string& text) {
    const auto present = il_.get(list, key);
    if (!present && present.error().code != Code::not_found) throw Exception(present.error());
    if (present && (!overwrites_ || (*present)->value == text)) return;
    // Without an owner it was an admin's, and must not become this service's.
    Json value = json_of(text);
    value.emplace("owner", "admin");
    transaction.require(list, key, present ? (*present)->revision : Condition::absent)
        .put(list, key, dump(value));
  }

  /// Adds what makes the IL's keys in the stretch as they should be. Returns false if the transaction is
  /// full.
  bool compare(const Stretch& stretch, Transaction& transaction) {
    auto next = stretch.entries.begin();
    const auto put_next = [&](bool is_missing) {
      const Entry& entry = **next++;
      if (!left_out_.empty() && left_out_.contains({stretch.topic, entry.key})) return;
      // Whatever is written meanwhile is newer.
      if (is_missing && !overwrites_) transaction.require(stretch.topic, entry.key, Condition::absent);
      transaction.operations.push_back(
          {Operation::Kind::put, stretch.topic, entry.key, entry.value, entry.protobuf ? stretch.type : ""});
    };
    const auto is_over = [&] { return next == stretch.entries.end() && !(overwrites_ && stretch.is_last); };
    for (std::string after = stretch.after; !is_over();) {
      const auto live = il_.list(stretch.topic, {.after = after, .limit = 5000, .bytes = chunk_bytes / 4});
      if (!live && is_passing(live.error())) throw Exception(live.error());
      if (!live || live->entries.empty()) break;
      for (const EntryPtr& entry : live->entries) {
        while (next != stretch.entries.end() && (*next)->key < entry->key) put_next(true);
        if (is_over()) break;
        if (next != stretch.entries.end() && (*next)->key == entry->key) {
          overwrites_ && (*next)->value != entry->value ? put_next(false) : void(++next);
        } else if (overwrites_) {
          transaction.erase(stretch.topic, entry->key);
          if (transaction.operations.size() > 2 * chunk_entries) return false;
        }
      }
      after = live->entries.back()->key;
    }
    while (next != stretch.entries.end()) put_next(true);
    return true;
  }

  /// Returns false if there is more to do.
  bool try_to_write() {
    Transaction transaction;
    const bool is_all =
        std::ranges::all_of(stretches_, [&](const Stretch& each) { return compare(each, transaction); });
    if (transaction.operations.empty()) return true;
    const std::size_t size = transaction.operations.size();
    std::vector<std::string> topics;
    topics.reserve(size);
    for (const Operation& each : transaction.operations) topics.push_back(each.topic);
    const auto written = il_.commit(std::move(transaction));
    if (written) {
      progress_.written += size;
      return is_all;
    }
    const Error& error = written.error();
    if (error.code == Code::condition_failed) return false;
    if (is_passing(error)) throw Exception(error);
    // The topic has another type now, or the IL a lower limit. The other topics still come back.
    const std::string topic = topics.at(error.index.value_or(0));
    note(fmt::format("A value of {} was not restored, that of {}: {}", topic, quote(error.key),
                     Exception(error).what()));
    // Each costs another try, so only a few are left out one by one.
    constexpr int most_left_out = 20;
    if (!left_out_.emplace(topic, error.key).second || ++refusals_[topic] > most_left_out) {
      note("Further values of " + topic + " were not restored.");
      std::erase_if(stretches_, [&](const Stretch& each) { return each.topic == topic; });
    }
    return false;
  }

  Il& il_;
  bool overwrites_;
  RestoreProgress& progress_;
  const std::function<void()>& on_progress_;
  std::vector<Stretch> stretches_;
  std::set<std::pair<std::string, std::string>> left_out_;
  std::map<std::string, int> refusals_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace

void restore(Il& il, backup::Reader& set, bool overwrites, RestoreProgress& progress,
             const std::function<void()>& on_progress) {
  Restorer restorer(il, overwrites, progress, on_progress);
  set.verify();
  for (const std::string& line : set.damage()) restorer.note(line);

  std::vector<const backup::Reader::Topic*> topics;
  for (const backup::Reader::Topic& topic : set.topics()) {
    if (!il::is_framework_name(topic.definition.name) && topic.id >= progress.topic &&
        restorer.define(topic.definition)) {
      topics.push_back(&topic);
    }
  }
  // Types that no topic uses, and VOLATILE topics, which have no files.
  if (const auto* types = set.find(il::types_topic)) {
    backup::Definition all;
    set.read(types->id, [&](const EntryPtr& entry) { all.types[entry->key] = entry->value; });
    restorer.define(all);
  }
  if (const auto* list = set.find(il::topics_topic)) {
    set.read(list->id, [&](const EntryPtr& entry) {
      if (dig(json_of(entry->value), "durability") == "VOLATILE") restorer.define({entry->key, entry->value});
    });
  }
  for (const backup::Reader::Topic* topic : topics) restorer.add_topic(set, *topic);
  restorer.flush();
}

}  // namespace af::persistence
