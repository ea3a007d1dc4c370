#include "il/evaluate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/json.hpp"
#include "base/text.hpp"
#include "il/definitions.hpp"
#include "il/grant.hpp"
#include "il/receipts.hpp"

namespace af::il {
namespace {

Result<> check_key(const std::string& key) {
  if (key.size() > limit::key_bytes) {
    return Error{Code::too_large, fmt::format("A key may have up to {} bytes.", limit::key_bytes)};
  }
  if (has_control_character(key) || !is_utf8(key) || key == "." || key == "..") {
    return Error{Code::invalid,
                 quote(key) + R"( is no key: use UTF-8 without control characters, and not "." or "..".)"};
  }
  return {};
}

Result<> check_operation(const Operation& operation, std::size_t value_bytes) {
  if (auto key = check_key(operation.key); !key) return key;
  if (operation.value.size() > value_bytes) {
    return Error{Code::too_large, fmt::format("A value may have up to {} bytes.", value_bytes)};
  }
  if (!operation.type.empty()) {
    if (operation.kind == Operation::Kind::put) return {};
    return Error{Code::invalid, "A reply is JSON, so it has no type."};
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
  if (config == nullptr || (is_hidden(name) && !draft.writer().is_system())) {
    return no_such_topic(draft.committed(), draft.writer(), name);
  }
  return config;
}

/// Keys of `internalTopics` are topic names, so they ignore letter case.
std::string spelt_key(Draft& draft, const TopicConfig& topic, const std::string& key) {
  const TopicConfig* named = topic.name == topics_topic ? draft.topic(key) : nullptr;
  return named != nullptr ? named->name : key;
}

/// A condition tells whether a key exists, so it needs the right to read or to write that key.
Result<> check_right_to_ask(Draft& draft, const Condition& condition) {
  const State& state = draft.committed();
  const Principal& writer = draft.writer();
  const std::string id = state.id_of(condition.topic);
  const std::string subject = id == topics_id ? state.id_of(condition.key) : id;
  if (!may_read(state, writer, subject) && !may_write(state, writer, subject)) {
    return no_right(writer, "read", id == topics_id ? condition.key : condition.topic);
  }
  if (id == topics_id || sees_key(state, writer, id, condition.key, nullptr)) return {};
  return not_yours(writer, condition.topic, condition.key);
}

Result<> check_condition(Draft& draft, const Condition& condition) {
  if (auto allowed = check_right_to_ask(draft, condition); !allowed) return allowed;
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

std::string key_in_json(const std::string& key_field, std::string_view value) {
  std::string own;
  for (const RawMember& member : key_field.empty() ? std::vector<RawMember>{} : raw_members(value)) {
    if (member.name != key_field) continue;
    const Json field = json_of(member.text);
    own = field.is_number() ? std::string(member.text) : text_of(field);
  }
  return own;
}

/// A value as its topic stores it, and the key that it has in the topic's key field.
struct Fitted {
  std::string value;
  std::string key;
};

Result<Fitted> fit_value(Draft& draft, const TopicConfig& topic, const Operation& put) {
  if (topic.type.empty()) return Fitted{put.value, key_in_json(topic.key_field, put.value)};
  const auto type = draft.type_of(topic);
  if (!type) return type.error();
  auto bytes = put.type.empty() ? type->from_json(put.value) : put.value;
  if (!bytes) return bytes.error();
  auto key = type->check(*bytes, topic.key_field);
  if (!key) return key.error();
  return Fitted{std::move(*bytes), std::move(*key)};
}

Result<std::string> key_of_put(const TopicConfig& topic, const Operation& put, const std::string& own) {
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
  auto fitted = fit_value(draft, topic, operation);
  if (!fitted) return fitted.error();
  auto key = key_of_put(topic, operation, fitted->key);
  if (!key) return key;
  if (topic.requests && draft.get(topic.name, *key)) {
    return Error{Code::conflict, "The request " + quote(*key) + " is still pending."};
  }
  draft.put(topic.name, *key, std::move(fitted->value));
  return key;
}

/// What the end of a transaction has to look at.
struct Touched {
  bool hooks = false;
  bool definitions = false;
};

Result<Commit::Outcome> carry_out(Draft& draft, const Operation& operation, Touched& touched) {
  const std::string id = draft.committed().id_of(operation.topic);
  const BuiltIn* built_in = draft.committed().built_in(id);
  if (built_in != nullptr && built_in->read_only && !draft.writer().is_system()) {
    return Error{Code::forbidden, "Only afd itself writes the topic " + built_in->config.name + "."};
  }
  // Before the topic is looked for, so that the answer does not tell whether it exists.
  if (!may_write(draft.committed(), draft.writer(), id)) {
    if (built_in == nullptr || !built_in->admin_only) {
      return no_right(draft.writer(), "write", draft.committed().target_of(operation.topic));
    }
    return Error{Code::forbidden, "Only an admin writes the topic " + built_in->config.name + "."};
  }
  const auto found = visible_topic(draft, operation.topic);
  if (!found) return found.error();
  const TopicConfig& topic = **found;
  if (!operation.type.empty() && operation.type != topic.type) {
    return Error{Code::invalid, fmt::format("The topic {} holds {}, not {}.", topic.name,
                                            topic.type.empty() ? "JSON" : topic.type, quote(operation.type))};
  }
  const bool is_put = operation.kind == Operation::Kind::put;
  const bool erases = !is_put && draft.get(topic.name, spelt_key(draft, topic, operation.key));
  const bool has_hook = built_in != nullptr && built_in->hook;
  touched.hooks |= has_hook;
  touched.definitions |= id == topics_id || id == types_id;
  auto key = has_hook          ? built_in->hook(draft, operation)
             : id == topics_id ? write_topic_list(draft, operation)
             : id == types_id  ? write_type_list(draft, operation)
                               : write_plain(draft, topic, operation);
  if (!key) return key.error();
  return Commit::Outcome{std::move(*key), is_put || erases ? draft.revision() : 0, is_put && topic.requests};
}

Result<Commit> evaluate_once(Draft& draft, const Transaction& transaction) {
  for (const Condition& condition : transaction.conditions) {
    if (auto held = check_condition(draft, condition); !held) return held.error();
  }
  Commit commit;
  Touched touched;
  for (const Operation& operation : transaction.operations) {
    auto outcome = carry_out(draft, operation, touched);
    if (!outcome) return blame(outcome.error(), transaction, operation);
    commit.outcomes.push_back(std::move(*outcome));
  }
  if (auto typed = touched.definitions ? check_types(draft) : Result<>{}; !typed) return typed.error();
  if (touched.hooks) {
    const auto& finish = draft.committed().rules().finish;
    if (auto finished = finish ? finish(draft) : Result<>{}; !finished) return finished.error();
    audit_changes(draft);
  }
  // Only now is it known which puts have left their key as it was.
  for (std::size_t i = 0; i < commit.outcomes.size(); ++i) {
    const Operation& operation = transaction.operations[i];
    Commit::Outcome& outcome = commit.outcomes[i];
    if (operation.kind == Operation::Kind::put && draft.topic(operation.topic) != nullptr) {
      const std::string_view topic = draft.committed().target_of(operation.topic);
      if (const EntryPtr entry = draft.get(topic, outcome.key)) outcome.revision = entry->revision;
    }
    outcome.changed = outcome.revision == draft.revision();
  }
  return commit;
}

/// A full IL still takes whatever does not make it grow. It takes an admin's deployments and the backup's
/// reports, and has some more room for the receipts and history that deletes leave.
Result<> check_room(Draft& draft, const Transaction& transaction, std::size_t most) {
  const std::size_t added = draft.open_bytes();
  const State& state = draft.committed();
  const std::size_t total = state.bytes() + draft.added_bytes() + added;
  const auto is_upkeep = [&](const Operation& each) {
    return draft.writer().role != Role::none && state.built_in(state.id_of(each.topic)) != nullptr;
  };
  const auto is_delete = [](const Operation& each) { return each.kind != Operation::Kind::put; };
  const std::vector<Operation>& operations = transaction.operations;
  // A session's move keeps a write from being applied twice, so it has room when nothing else has.
  if (total <= most + (is_move(transaction.ticket) ? most / 4 : 0) ||
      (!operations.empty() && std::ranges::all_of(operations, is_upkeep)) ||
      (total <= most + most / 8 && std::ranges::all_of(operations, is_delete))) {
    return {};
  }
  std::size_t freed = 0;
  std::unordered_set<const Entry*> counted;
  for (const Event& event : draft.events()) {
    const EntryPtr replaced =
        draft.topic(event.topic) != nullptr ? draft.before(event.topic, event.entry->key) : nullptr;
    if (replaced && counted.insert(replaced.get()).second) freed += weight_of(*replaced);
  }
  if (added <= freed) return {};
  return Error{
      Code::storage_full,
      fmt::format(
          "The IL has reached its limit of {} bytes. Delete something, or raise afd's --max-data-size.",
          most)};
}

}  // namespace

Result<> check_shape(const Transaction& transaction, std::size_t value_bytes) {
  if (transaction.operations.size() + transaction.conditions.size() > limit::operations) {
    return Error{Code::too_large, fmt::format("A transaction may have up to {} operations and conditions.",
                                              limit::operations)};
  }
  for (const Operation& operation : transaction.operations) {
    if (auto checked = check_operation(operation, value_bytes); !checked) {
      return blame(checked.error(), transaction, operation);
    }
  }
  if (transaction.idempotency.key.size() > limit::idempotency_key_bytes) {
    return Error{Code::too_large,
                 fmt::format("An idempotency key may have up to {} bytes.", limit::idempotency_key_bytes)};
  }
  return check_key(transaction.idempotency.key);
}

Result<Commit> evaluate(Draft& draft, const Transaction& transaction, const Bounds& bounds, Revision booted) {
  if (auto earlier = earlier_answer(draft, transaction)) return std::move(*earlier);
  auto commit = evaluate_once(draft, transaction);
  // A mere reader must not be able to fill the IL with receipts.
  if (!commit || (draft.writer().role == Role::none && draft.writer().write.empty())) return commit;
  if (auto kept = keep_receipt(draft, transaction, *commit, booted); !kept) return kept.error();
  if (auto room = check_room(draft, transaction, bounds.data_bytes); !room) return room.error();
  return commit;
}

}  // namespace af::il
