#include "scenario/ledger.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "il/state.hpp"
#include "reconcile/topics.hpp"
#include "spec/document.hpp"

namespace af::scenario {
namespace {

bool holds_specs(const std::string& topic) {
  return equal_ignoring_case(topic, reconcile::topic::desired) ||
         equal_ignoring_case(topic, reconcile::topic::desired_alias);
}

std::pair<std::string, std::string> id_of(const std::string& topic, const std::string& key) {
  return {lower(topic), lower(topic) == il::topics_id ? lower(key) : key};
}

Exception not_ours(const std::string& kind, const std::string& name) {
  return Exception(
      {Code::unavailable,
       fmt::format("The {} {} was there before, and a scenario changes only those that it has made.", kind,
                   quote(name))});
}

bool adopts(const Json& documents) {
  if (documents.is_array()) return std::any_of(documents.begin(), documents.end(), adopts);
  return spec::peek(documents, {"Adopt"}) == true ||
         lower(text_of(spec::peek(documents, {"Action"}))) == "adopt";
}

Exception cannot_adopt() {
  return Exception(
      {Code::unavailable, "A scenario cannot adopt a service, as its teardown would remove it."});
}

EntryPtr entry_or_null(Il& il, const std::string& topic, const std::string& key) {
  auto entry = il.get(topic, key);
  return !entry && entry.error().code == Code::not_found ? nullptr : std::move(entry).value();
}

}  // namespace

Ledger::Ledger(World& world) : world_(world) {
  const Listing topics = world.il.list(il::topics_topic).value();
  for (const EntryPtr& topic : topics.entries) older_topics_.insert(lower(topic->key));
}

std::string Ledger::key_for(const std::string& topic, const std::string& value) {
  Transaction probe{.dry_run = true};
  return world_.il.commit(std::move(probe.put(topic, "", value))).value().outcomes[0].key;
}

void Ledger::note_service(const std::string& topic, const std::string& name,
                          const std::optional<std::string>& value) {
  if (value && adopts(json_of(*value))) throw cannot_adopt();
  if (const std::lock_guard lock(mutex_); deployed_["Service"].contains(name)) return;
  if (entry_or_null(world_.il, reconcile::topic::desired, name) || runs_already(name)) {
    throw not_ours("service", name);
  }
  const std::lock_guard lock(mutex_);
  if (value && holds_specs(topic) && !is_closed_) deployed_["Service"].insert(name);
}

/// Returns true if the key is to get its old value back.
bool Ledger::note(const std::string& topic, const std::string& key, bool creates) {
  const bool is_topic = lower(topic) == il::topics_id;
  if (is_topic && older_topics_.contains(lower(key))) throw not_ours("topic", key);
  std::unique_lock lock(mutex_);
  if (is_closed_ || touched_.contains(id_of(il::topics_topic, topic))) return false;
  if (const auto known = touched_.find(id_of(topic, key)); known != touched_.end()) {
    return known->second.before != nullptr;
  }
  lock.unlock();
  const EntryPtr before = entry_or_null(world_.il, topic, key);
  lock.lock();
  // A topic that the system under test has made is not ours, and is not brought back either.
  const bool restores = before && !is_topic;
  if (restores || (creates && !before)) {
    touched_.try_emplace(id_of(topic, key), Touched{topic, key, before, before ? before->revision : 0});
  }
  return restores;
}

void Ledger::write(const std::string& topic, const std::string& given_key,
                   const std::optional<std::string>& value) {
  const std::string key = given_key.empty() && value ? key_for(topic, *value) : given_key;
  Transaction transaction;
  value ? transaction.put(topic, key, *value) : transaction.erase(topic, key);
  if (value && lower(topic) == il::topics_id) {
    // A topic that is there as described is used as it is.
    Transaction probe = transaction;
    probe.dry_run = true;
    if (!world_.il.commit(std::move(probe)).value().outcomes[0].changed) return;
  }
  const bool is_service = holds_specs(topic) || equal_ignoring_case(topic, reconcile::topic::controls);
  if (is_service) note_service(topic, key, value);
  const bool restores = !is_service && note(topic, key, value.has_value());
  const Revision revision = world_.il.commit(std::move(transaction)).value().outcomes[0].revision;
  const std::lock_guard lock(mutex_);
  if (restores) touched_.at(id_of(topic, key)).revision = value ? revision : Condition::absent;
}

Json Ledger::deploy(const std::string& documents, const std::string& stack) {
  if (adopts(json_of(documents))) throw cannot_adopt();
  const std::string query = stack.empty() ? "" : "?stack=" + url_encode(stack);
  const Json plan = world_.platform.ask("POST", "/_/plan" + query, documents).value();
  {
    const std::lock_guard lock(mutex_);
    std::map<std::string, std::set<std::string>> deployed = deployed_;
    for (const Json& change : dig(plan, "changes")) {
      const std::string& kind = text_of(dig(change, "kind"));
      const std::string& name = text_of(dig(change, "name"));
      // Taking over a running service would end in its removal.
      const bool is_new = dig(change, "action") == "created" && (kind != "Service" || !runs_already(name));
      if (is_new) deployed[kind].insert(name);
      if (deployed[kind].contains(name)) continue;
      if (dig(change, "action") != "unchanged") throw not_ours(lower(kind), name);
      if (kind == "Service") found_.insert(name);
    }
    deployed_ = std::move(deployed);
  }
  return dig(world_.platform.ask("POST", "/_/apply" + query, documents).value(), "changes");
}

bool Ledger::runs_already(const std::string& service) {
  const EntryPtr state = entry_or_null(world_.il, reconcile::topic::current, service);
  return state && dig(json_of(state->value), "State") == "Orphaned";
}

void Ledger::remove_service(const std::string& name) {
  if (const std::lock_guard lock(mutex_); !deployed_["Service"].contains(name)) {
    throw not_ours("service", name);
  }
  world_.il.erase(reconcile::topic::desired, name).value();
}

std::set<std::string> Ledger::services() const {
  const std::lock_guard lock(mutex_);
  std::set<std::string> names = found_;
  if (deployed_.contains("Service")) {
    names.insert(deployed_.at("Service").begin(), deployed_.at("Service").end());
  }
  return names;
}

void Ledger::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
}

std::set<std::string> Ledger::remove_deployed(std::vector<std::string>& troubles) {
  // In one transaction, since what one of them uses cannot go before it.
  Transaction removal;
  for (const spec::Kind kind :
       {spec::Kind::service, spec::Kind::network, spec::Kind::config, spec::Kind::secret}) {
    for (const std::string& name : deployed_[std::string(name_of(kind))]) {
      removal.erase(reconcile::topic::of(kind), name);
    }
  }
  if (removal.operations.empty()) return {};
  const auto removed = world_.il.commit(std::move(removal));
  if (!removed) troubles.push_back("What it has deployed is still there: " + removed.error().message);
  return removed ? deployed_["Service"] : std::set<std::string>{};
}

void Ledger::restore(const Touched& touched) {
  Transaction transaction;
  if (touched.before) {
    const Entry& before = *touched.before;
    const std::string type =
        before.protobuf
            ? text_of(dig(json_of(world_.il.get(il::topics_topic, touched.topic).value()->value), "dataType"))
            : "";
    transaction.require(touched.topic, touched.key, touched.revision);
    transaction.operations.push_back({Operation::Kind::put, touched.topic, touched.key, before.value, type});
  } else {
    transaction.erase(touched.topic, touched.key);
  }
  // One that somebody has written since stays as they left it.
  const auto result = world_.il.commit(std::move(transaction));
  if (!result && result.error().code != Code::condition_failed && result.error().code != Code::no_topic) {
    throw Exception(result.error());
  }
}

void Ledger::restore_keys(std::vector<std::string>& troubles) {
  // Types go last, as topics need them.
  for (const bool types : {false, true}) {
    for (const auto& [id, touched] : touched_) {
      try {
        if ((id.first == il::types_id) == types) restore(touched);
      } catch (const Exception& failure) {
        troubles.push_back(
            fmt::format("{}/{} is not as it was: {}", touched.topic, touched.key, failure.what()));
        if (failure.error.code == Code::unavailable || failure.error.code == Code::in_doubt) return;
      }
    }
  }
}

}  // namespace af::scenario
