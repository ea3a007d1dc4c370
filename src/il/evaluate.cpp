#include "il/evaluate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/crypto.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace af::il {
namespace {

Result<> check_key(const std::string& key) {
  if (key.size() > limit::key_bytes) {
    return Error{Code::too_large, fmt::format("A key may have up to {} bytes.", limit::key_bytes)};
  }
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < 0x20 || c == 0x7f; };
  if (std::ranges::any_of(key, is_control) || !is_utf8(key) || key == "." || key == "..") {
    return Error{Code::invalid,
                 quote(key) + R"( is no key: use UTF-8 without control characters, and not "." or "..".)"};
  }
  return {};
}

Result<> check_operation(const Operation& operation) {
  if (auto key = check_key(operation.key); !key) return key;
  if (operation.value.size() > limit::value_bytes) {
    return Error{Code::too_large, fmt::format("A value may have up to {} bytes.", limit::value_bytes)};
  }
  if (operation.kind == Operation::Kind::put || !operation.value.empty()) return check_json(operation.value);
  return {};
}

/// Names the operation, so that a fault can be found in a large transaction.
Error blame(Error error, const Transaction& transaction, const Operation& operation) {
  if (error.key.empty()) error.key = operation.key;
  if (transaction.operations.size() > 1) error.index = &operation - transaction.operations.data();
  return error;
}

Result<const TopicConfig*> visible_topic(Draft& draft, const std::string& name) {
  const TopicConfig* config = draft.topic(name);
  if (config == nullptr || (config->name == receipts_topic && !draft.writer().system)) {
    return no_such_topic(draft.committed(), name);
  }
  return config;
}

/// Keys of `internalTopics` are topic names, so they ignore letter case.
std::string spelt_key(Draft& draft, const TopicConfig& topic, const std::string& key) {
  const TopicConfig* named = topic.name == topics_topic ? draft.topic(key) : nullptr;
  return named != nullptr ? named->name : key;
}

Result<> check_condition(Draft& draft, const Condition& condition) {
  const auto topic = visible_topic(draft, condition.topic);
  if (!topic) return topic.error();
  const EntryPtr entry = draft.get(condition.topic, spelt_key(draft, **topic, condition.key));
  const Revision actual = entry ? entry->revision : Condition::absent;
  if (actual == condition.revision || (entry && condition.revision == Condition::present)) return {};
  const std::string found = entry ? fmt::format("has the revision {}", actual) : "does not exist";
  return Error{Code::condition_failed,
               fmt::format("The key {} of {} {}.", quote(condition.key), (*topic)->name, found), "",
               condition.key};
}

bool is_reserved(const std::string& name) {
  for (const std::string_view prefix : {"AF", "internal"}) {
    if (name.starts_with(prefix) && std::isupper(static_cast<unsigned char>(name[prefix.size()])) != 0) {
      return true;
    }
  }
  const std::string id = lower(name);
  return id == "healthz" || id == "readyz" || id == "metrics" || id == receipts_id;
}

Result<std::string> write_topic_list(Draft& draft, const Operation& operation) {
  const bool is_put = operation.kind == Operation::Kind::put;
  auto config = is_put ? parse_topic_config(operation.key, operation.value) : TopicConfig{operation.key};
  if (!config) return config.error();
  const State& state = draft.committed();
  const TopicConfig* existing = draft.topic(config->name);
  if (existing != nullptr) config->name = existing->name;
  if (state.built_in(state.id_of(config->name)) != nullptr || is_reserved(config->name)) {
    return Error{Code::forbidden, "The topic name " + quote(config->name) + " belongs to the framework."};
  }
  if (!is_put) {
    if (existing != nullptr) draft.drop_topic(config->name);
  } else if (existing == nullptr && draft.topic_count() >= limit::topics) {
    return Error{Code::too_large, fmt::format("An IL may have up to {} topics.", limit::topics)};
  } else if (existing != nullptr && existing->persistent != config->persistent) {
    return Error{Code::conflict,
                 "The topic " + config->name +
                     " exists with another durability. To change that, "
                     "remove the topic and create it again.",
                 "/durability"};
  } else if (existing == nullptr || to_text(*existing) != to_text(*config)) {
    draft.define_topic(*config);
  }
  return config->name;
}

Result<std::string> key_of_put(const TopicConfig& topic, const Operation& put) {
  std::string own;
  if (!topic.key_field.empty()) {
    for (const RawMember& member : raw_members(put.value)) {
      if (member.name != topic.key_field) continue;
      const Json field = json_of(member.text);
      own = field.is_number() ? std::string(member.text) : text_of(field);
    }
  }
  if (!put.key.empty() && (own.empty() || own == put.key)) return put.key;
  if (topic.key_field.empty()) {
    return Error{Code::invalid,
                 "The topic " + topic.name + " has no keyField, so a write must name its key."};
  }
  const std::string pointer = child_pointer("", topic.key_field);
  if (own.empty()) return Error{Code::invalid, "The key field must be a string or a number.", pointer};
  if (!put.key.empty()) {
    return Error{Code::invalid,
                 fmt::format("The key field is {}, but the key is {}.", quote(own), quote(put.key)), pointer};
  }
  if (auto checked = check_key(own); !checked) return checked.error();
  return own;
}

Result<std::string> write_plain(Draft& draft, const TopicConfig& topic, const Operation& operation) {
  if (operation.kind != Operation::Kind::put) {
    if (!topic.requests && (operation.kind == Operation::Kind::refuse || !operation.value.empty())) {
      return Error{Code::invalid,
                   "The topic " + topic.name + " holds no requests, so a delete takes no reply."};
    }
    const bool refuses = operation.kind == Operation::Kind::refuse;
    draft.erase(topic.name, operation.key, operation.value,
                refuses ? Event::Kind::refuse : Event::Kind::erase);
    return operation.key;
  }
  auto key = key_of_put(topic, operation);
  if (!key) return key;
  if (topic.requests && draft.get(topic.name, *key)) {
    return Error{Code::conflict, "The request " + quote(*key) + " is still pending."};
  }
  draft.put(topic.name, *key, operation.value);
  return key;
}

Result<Commit::Outcome> carry_out(Draft& draft, const Operation& operation, bool& hooked) {
  const auto found = visible_topic(draft, operation.topic);
  if (!found) return found.error();
  const TopicConfig& topic = **found;
  const BuiltIn* built_in = draft.committed().built_in(lower(topic.name));
  if (built_in != nullptr && built_in->read_only && !draft.writer().system) {
    return Error{Code::forbidden, "Only afd itself writes the topic " + topic.name + "."};
  }
  const bool is_put = operation.kind == Operation::Kind::put;
  const bool erases = !is_put && draft.get(topic.name, spelt_key(draft, topic, operation.key));
  const bool has_hook = built_in != nullptr && built_in->hook;
  hooked = hooked || has_hook;
  auto key = has_hook                     ? built_in->hook(draft, operation)
             : topic.name == topics_topic ? write_topic_list(draft, operation)
                                          : write_plain(draft, topic, operation);
  if (!key) return key.error();
  return Commit::Outcome{std::move(*key), is_put || erases ? draft.revision() : 0, is_put && topic.requests};
}

Result<Commit> evaluate_once(Draft& draft, const Transaction& transaction) {
  for (const Condition& condition : transaction.conditions) {
    if (auto held = check_condition(draft, condition); !held) return held.error();
  }
  Commit commit;
  bool hooked = false;
  for (const Operation& operation : transaction.operations) {
    auto outcome = carry_out(draft, operation, hooked);
    if (!outcome) return blame(outcome.error(), transaction, operation);
    commit.outcomes.push_back(std::move(*outcome));
  }
  if (const auto& finish = draft.committed().rules().finish; hooked && finish) {
    if (auto finished = finish(draft); !finished) return finished.error();
  }
  // Only now is it known which puts have left their key as it was.
  for (std::size_t i = 0; i < commit.outcomes.size(); ++i) {
    const Operation& operation = transaction.operations[i];
    Commit::Outcome& outcome = commit.outcomes[i];
    if (operation.kind == Operation::Kind::put && draft.topic(operation.topic) != nullptr) {
      const BuiltIn* built_in = draft.committed().built_in(draft.committed().id_of(operation.topic));
      const std::string& topic =
          built_in != nullptr && !built_in->acts_on.empty() ? built_in->acts_on : operation.topic;
      if (const EntryPtr entry = draft.get(topic, outcome.key)) outcome.revision = entry->revision;
    }
    outcome.changed = outcome.revision == draft.revision();
  }
  return commit;
}

std::string fingerprint_of(const Transaction& transaction) {
  Json parts = Json::array();
  for (const Condition& each : transaction.conditions) parts.push_back({each.topic, each.key, each.revision});
  for (const Operation& each : transaction.operations) {
    parts.push_back({each.kind, each.topic, each.key, each.value});
  }
  return fingerprint(dump(parts));
}

Result<Commit> repeat(const Entry& receipt, const std::string& request) {
  const Json stored = json_of(receipt.value);
  if (dig(stored, "request") != request) {
    return Error{Code::conflict, "This idempotency key was already used for a different request."};
  }
  Commit commit{
      .cursor = {.revision = receipt.revision}, .repeated = true, .memo = text_of(dig(stored, "memo"))};
  for (const Json& outcome : dig(stored, "outcomes")) {
    commit.outcomes.push_back({outcome[0], outcome[1], outcome[2], outcome[1] == receipt.revision});
  }
  return commit;
}

}  // namespace

Result<> check_shape(const Transaction& transaction) {
  if (transaction.operations.size() + transaction.conditions.size() > limit::operations) {
    return Error{Code::too_large, fmt::format("A transaction may have up to {} operations and conditions.",
                                              limit::operations)};
  }
  for (const Operation& operation : transaction.operations) {
    if (auto checked = check_operation(operation); !checked) {
      return blame(checked.error(), transaction, operation);
    }
  }
  if (transaction.idempotency.key.size() > limit::idempotency_key_bytes) {
    return Error{Code::too_large,
                 fmt::format("An idempotency key may have up to {} bytes.", limit::idempotency_key_bytes)};
  }
  return check_key(transaction.idempotency.key);
}

Result<Commit> evaluate(Draft& draft, const Transaction& transaction) {
  if (transaction.idempotency.key.empty()) return evaluate_once(draft, transaction);
  // The hash keeps principals apart, whatever their names hold.
  std::string key = fingerprint(draft.writer().name) + transaction.idempotency.key;
  const Idempotency& given = transaction.idempotency;
  const std::string request = given.request.empty() ? fingerprint_of(transaction) : given.request;
  if (const EntryPtr receipt = draft.get(receipts_topic, key)) return repeat(*receipt, request);
  auto commit = evaluate_once(draft, transaction);
  if (!commit) return commit;
  Json outcomes = Json::array();
  for (const Commit::Outcome& each : commit->outcomes) {
    outcomes.push_back({each.key, each.revision, each.request});
  }
  draft.put(receipts_topic, std::move(key),
            dump({{"request", request}, {"outcomes", outcomes}, {"memo", given.memo}}));
  return commit;
}

}  // namespace af::il
