#include "sandbox/step.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"

namespace af::sandbox {
namespace {

std::string reply_text(const Answer& answer, Id next) {
  return fmt::format(R"({{"status":"{}","message":{},"nextChangeSetId":{}{}}})", answer.status,
                     json_string(answer.message), next,
                     answer.targets.empty() ? "" : ",\"targets\":" + dump(answer.targets));
}

}  // namespace

void reject(std::string message) {
  throw Answer{"REJECTED", std::move(message)};
}

std::optional<model::Sandbox> Step::find(const std::string& root, const std::string& id) const {
  if (id.empty() || equal_ignoring_case(id, root)) return model::Sandbox{root};
  if (const EntryPtr exact = draft.get(model::list_topic(root), id)) {
    return model::listed_sandbox(root, *exact);
  }
  for (const auto& [key, entry] : draft.entries(model::list_topic(root))) {
    if (equal_ignoring_case(key, id)) return model::listed_sandbox(root, *entry);
  }
  return std::nullopt;
}

std::optional<model::Sandbox> Step::holder_of(const std::string& ending) const {
  const std::string lists = lower(model::list_prefix);
  const Tables& tables = draft.tables();
  // Only a command changes the lists, and a step has no request after one.
  const auto [known, is_new] = holders_.try_emplace(ending);
  std::optional<model::Sandbox>& holder = known->second;
  if (!is_new) return holder;
  // A root's own name comes after the shorter ones with which it begins, and so wins; unless its list is a
  // stray one, without the store that a manager makes along with it.
  const auto is_stray = [&](const std::string& root) {
    return draft.table(model::store_topic(root)) == nullptr;
  };
  for (auto at = tables.lower_bound(lists); at != tables.end() && at->first.starts_with(lists); ++at) {
    const std::string root = at->second.config.name.substr(lists.size());
    if (!equal_ignoring_case(ending.substr(0, root.size()), root)) continue;
    const std::string id = ending.substr(root.size());
    const auto found = find(root, id);
    if (!found || found->id.size() != id.size()) continue;
    if (!holder || !is_stray(root) || is_stray(holder->root)) holder = found;
  }
  return holder;
}

History& Step::history(const model::Sandbox& sandbox) {
  return histories_
      .try_emplace(lower(sandbox.store() + "/" + sandbox.id), draft, sandbox,
                   [&] { return bases_of(sandbox); })
      .first->second;
}

std::vector<model::Sandbox> Step::above(const model::Sandbox& sandbox) const {
  std::vector<model::Sandbox> chain;
  for (const model::Sandbox* last = &sandbox; !last->id.empty() && chain.size() <= deepest_nesting;
       last = &chain.back()) {
    auto basis = find(sandbox.root, last->basis);
    if (!basis) break;
    chain.push_back(std::move(*basis));
  }
  return chain;
}

Bases Step::bases_of(const model::Sandbox& sandbox) const {
  Bases bases;
  for (const model::Sandbox& each : above(sandbox)) {
    const auto open = histories_.find(lower(each.store() + "/" + each.id));
    const EntryPtr stored = draft.get(each.store(), each.head_key());
    bases.push_back(open != histories_.end() ? open->second.head().next
                    : stored                 ? model::parse_head(stored->value).next
                                             : 0);
  }
  return bases;
}

History& Step::basis_of(const model::Sandbox& sandbox) {
  const auto basis = find(sandbox.root, sandbox.basis);
  if (!basis || equal_ignoring_case(basis->id, sandbox.id)) {
    reject("Its basis " + quote(sandbox.basis) + " is no other sandbox.");
  }
  return history(*basis);
}

void Step::make_topics(const model::Sandbox& sandbox, bool is_validated, bool start_anew) {
  draft.define({.name = sandbox.requests(), .persistent = sandbox.persisted, .requests = true});
  draft.define({sandbox.notifications(), sandbox.persisted});
  draft.define({sandbox.change_sets(), sandbox.persisted}, start_anew);
  if (is_validated) draft.define({sandbox.verdicts(), sandbox.persisted});
}

bool Step::is_restricted(const std::string& root, const std::string& writer) const {
  return writer != "admin" && !draft.entries(model::rights_topic(root)).empty();
}

void Step::check_rights(const std::string& root, const std::string& writer,
                        const std::vector<const Command*>& commands) const {
  if (!is_restricted(root, writer)) return;
  std::vector<std::string> parts;
  for (const std::string& key : {writer, std::string("*")}) {
    const EntryPtr rights = draft.get(model::rights_topic(root), key);
    for (const std::string& part : texts_of(dig(rights ? json_of(rights->value) : Json(), "Write"))) {
      // An empty one, or one that is no text, must not stand for the top.
      if (!part.empty()) parts.push_back(model::beneath(model::normal_object(part)));
    }
  }
  for (const Command* command : commands) {
    const std::string place = model::beneath(command->object);
    if (std::ranges::any_of(parts, [&](const std::string& part) { return place.starts_with(part); })) {
      continue;
    }
    reject(fmt::format("{} has no right to change {}. See the topic {}.", writer,
                       model::describe_target(command->target()), model::rights_topic(root)));
  }
}

void Step::answer(const std::string& topic, const std::string& key, const std::string& replies,
                  const Answer& answer, Id next) {
  const std::string text = reply_text(answer, next);
  draft.depend_on(topic, key);
  if (draft.table(replies) != nullptr) draft.put(replies, key, text);
  draft.erase(topic, key, text, answer.status != "OK");
}

Transaction Step::finish() {
  for (auto& [key, history] : histories_) history.finish();
  return draft.take();
}

}  // namespace af::sandbox
