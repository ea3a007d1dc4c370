#include "sandbox/desk.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace af::sandbox {
namespace {

/// A transaction takes no more requests once it has this much.
constexpr std::size_t full_operations = 2000;
constexpr std::size_t full_bytes = std::size_t{1} << 20;
constexpr std::string_view requests_prefix = "sbrequests";
constexpr std::string_view commands_prefix = "sbmgmtcommands";

/// Before anything is written for the root, since a newer format may have other settings for its topics.
void refuse_newer_formats(const Draft& draft, const std::string& root) {
  for (const bool persisted : {true, false}) {
    draft.scan(model::store_topic(root, persisted), std::string(model::head_prefix), [](const Entry& head) {
      model::parse_head(head.value);
      return true;
    });
  }
}

}  // namespace

void Desk::take(const Update& update) {
  if (update.snapshot) {
    tables_.clear();
    requests_.clear();
    replies_.clear();
    needs_set_up_ = true;
  }
  for (const Event& event : update.events) {
    apply(tables_, event);
    const std::string id = lower(event.topic);
    needs_set_up_ |= event.topic == il::topics_topic || id.starts_with("sbmgmtlist");
    if (event.kind != Event::Kind::put) continue;
    needs_upkeep_ |= event.entry->key.starts_with(garbage_prefix);
    if (id.starts_with(requests_prefix) || id.starts_with(commands_prefix)) {
      requests_.push_back({id, event.entry});
    }
    if (id.starts_with("sbnotifications") || id.starts_with("sbmgmtnotifications")) {
      replies_[id].push_back(event.entry);
    }
  }
  if (!update.snapshot) return;
  std::ranges::stable_sort(requests_, {}, [](const Pending& each) { return each.entry->revision; });
  for (auto& [topic, replies] : replies_) {
    std::ranges::sort(replies, {}, [](const EntryPtr& each) { return each->revision; });
  }
}

bool Desk::is_there(const Pending& pending) const {
  const auto table = tables_.find(pending.topic);
  if (table == tables_.end()) return false;
  const auto found = table->second.entries.find(pending.entry->key);
  return found != table->second.entries.end() && found->second == pending.entry;
}

const Root* Desk::root_named(const std::string& name) const {
  const auto found = std::ranges::find_if(
      settings_.roots, [&](const Root& root) { return equal_ignoring_case(root.name, name); });
  return found == settings_.roots.end() ? nullptr : &*found;
}

void Desk::set_up(Step& step) const {
  for (const Root& root : settings_.roots) {
    if (const auto holder = step.holder_of(root.name); holder && !holder->id.empty()) {
      throw std::runtime_error(fmt::format("the topics of the root {} are those of the sandbox {} of {}",
                                           root.name, holder->id, holder->root));
    }
    refuse_newer_formats(step.draft, root.name);
    step.draft.define({.name = model::commands_topic(root.name), .requests = true});
    for (const std::string& topic : {model::notifications_topic(root.name), model::list_topic(root.name),
                                     model::store_topic(root.name)}) {
      step.draft.define({topic});
    }
    if (const std::string rights = model::rights_topic(root.name); step.draft.table(rights) == nullptr) {
      step.draft.define({rights});
    }
    step.draft.define({model::store_topic(root.name, false), false});
    step.make_topics({root.name}, root.is_validated);
    // Someone else may have written the list, so an entry need not be a sandbox with topics of its own.
    std::set<std::string> met = {lower(root.name)};
    for (const auto& [id, entry] : step.draft.entries(model::list_topic(root.name))) {
      if (!model::is_name(id) || !met.insert(lower(id)).second || step.draft.operations() > full_operations) {
        continue;
      }
      const model::Sandbox sandbox = model::listed_sandbox(root.name, *entry);
      if (const auto holder = step.holder_of(root.name + id);
          !holder || !equal_ignoring_case(holder->root, root.name)) {
        continue;
      }
      step.history(sandbox);
      step.make_topics(sandbox, root.is_validated);
    }
  }
}

void Desk::attempt(Step& step, const Pending& request, const std::string& replies,
                   const std::optional<model::Sandbox>& subject, const std::function<void()>& work) {
  Answer answer;
  const bool was_refused = request.entry == refused_;
  try {
    was_refused ? reject("The IL did not take it: " + refusal_) : work();
  } catch (const Answer& other) {
    answer = other;
  }
  planned_.push_back(request.entry);
  step.answer(request.topic, request.entry->key, was_refused && is_refused_twice_ ? "" : replies, answer,
              subject ? step.history(*subject).head().next : 0);
}

void Desk::serve_command(Step& step, const Root& root, const Pending& request) {
  std::optional<model::Sandbox> subject;
  attempt(step, request, model::notifications_topic(root.name), subject,
          [&] { manage(step, root, *request.entry, subject); });
}

Desk::Turn Desk::serve_change(Step& step, const Pending& request, Time now) {
  const Table& table = tables_.at(request.topic);
  const std::string ending = table.config.name.substr(requests_prefix.size());
  const std::optional<model::Sandbox> sandbox = step.holder_of(ending);
  const auto begins_it = [&](const Root& root) { return lower(ending).starts_with(lower(root.name)); };
  const Root* root = sandbox ? root_named(sandbox->root) : nullptr;
  // Another manager's, or in a topic that takes no reply until a creation has taken it over.
  if (!table.config.requests ||
      (sandbox ? root == nullptr : std::ranges::none_of(settings_.roots, begins_it))) {
    return Turn::not_ours;
  }

  const Entry& entry = *request.entry;
  const bool is_validated = root != nullptr && root->is_validated;
  const EntryPtr written = is_validated ? step.draft.get(sandbox->verdicts(), entry.key) : nullptr;
  const Json verdict = written ? json_of(written->value) : Json();
  const bool is_judged = dig(verdict, "revision") == entry.revision;
  if (is_validated && !is_judged && now - entry.time < settings_.validator_patience) {
    return Turn::awaits_verdict;
  }
  attempt(step, request, "SBNotifications" + ending, sandbox, [&] {
    if (!sandbox) reject("No sandbox has this topic.");
    if (is_validated && !is_judged) {
      reject("No validator has judged it within " + format_duration(settings_.validator_patience) + ".");
    }
    if (is_validated && dig(verdict, "status") != "OK") {
      reject("The validator has refused it: " + text_of(dig(verdict, "message")).substr(0, 1000));
    }
    // Of a member that stands twice, the validator may have read the other.
    if (const auto tree = is_validated ? parse_json(entry.value) : Json(); !tree) {
      reject(tree.error().message);
    }
    change(step, *sandbox, entry);
  });
  if (written) step.draft.erase(sandbox->verdicts(), entry.key);
  return Turn::served;
}

void Desk::serve_requests(Step& step, Time now) {
  std::erase_if(requests_, [&](const Pending& each) { return !is_there(each); });
  // Topics whose first request waits, and so do all after it.
  std::set<std::string> waiting;
  for (const Pending& request : requests_) {
    if (step.draft.operations() > full_operations || step.draft.bytes() > full_bytes || step.is_long ||
        (singles_ > 0 && !planned_.empty())) {
      return;
    }
    if (waiting.contains(request.topic) && request.topic.starts_with(requests_prefix)) continue;
    if (request.topic.starts_with(requests_prefix)) {
      if (serve_change(step, request, now) == Turn::awaits_verdict) waiting.insert(request.topic);
    } else if (const Root* root = root_named(request.topic.substr(commands_prefix.size()))) {
      const auto subject = step.find(root->name, text_of(dig(json_of(request.entry->value), "sandboxId")));
      if (waiting.contains(request.topic) || (subject && waiting.contains(lower(subject->requests())))) {
        waiting.insert(request.topic);
        // Nor may a later change overtake the command, in its sandbox or in that one's basis.
        if (subject) {
          waiting.insert(
              {lower(subject->requests()), lower(model::Sandbox{root->name, subject->basis}.requests())});
        }
        continue;
      }
      // It may make and remove topics, so it goes alone.
      if (planned_.empty()) serve_command(step, *root, request);
      return;
    }
  }
}

bool Desk::is_ours(const Step& step, const std::string& replies) const {
  const auto holder = step.holder_of(
      replies.substr(replies.find("notifications") + std::string_view("notifications").size()));
  return !holder || root_named(holder->root) != nullptr;
}

void Desk::drop_old_replies(Step& step, Time now) {
  const std::size_t room = step.draft.operations() + full_operations / 4;
  for (auto& [topic, replies] : replies_) {
    for (std::size_t i = 0; i < replies.size() && step.draft.operations() < room; ++i) {
      if (replies.size() - i <= settings_.replies_kept && now - replies[i]->time < settings_.reply_life) {
        break;
      }
      if (i == 0 && !is_ours(step, topic)) break;
      if (step.draft.get(topic, replies[i]->key) != replies[i]) continue;
      step.draft.depend_on(topic, replies[i]->key);
      step.draft.erase(topic, replies[i]->key);
    }
  }
}

bool Desk::clear_away(Step& step, Time now) const {
  std::vector<std::pair<std::string, std::string>> spare;
  const auto has_room = [&] { return spare.size() < full_operations / 4; };
  for (const Root& root : settings_.roots) {
    for (const bool persisted : {true, false}) {
      const std::string store = model::store_topic(root.name, persisted);
      step.draft.scan(store, std::string(garbage_prefix), [&](const Entry& mark) {
        step.draft.scan(store, mark.key.substr(garbage_prefix.size()),
                        [&](const Entry& each) { return spare.emplace_back(store, each.key), has_room(); });
        if (has_room()) spare.emplace_back(store, mark.key);
        return has_room();
      });
    }
  }
  const std::string verdicts = "sbvalidated";
  for (auto at = tables_.lower_bound(verdicts); at != tables_.end() && at->first.starts_with(verdicts);
       ++at) {
    const auto holder = step.holder_of(at->first.substr(verdicts.size()));
    if (!holder || root_named(holder->root) == nullptr) continue;
    for (const auto& [key, verdict] : at->second.entries) {
      if (has_room() && now - verdict->time > settings_.reply_life &&
          !step.draft.get(holder->requests(), key)) {
        spare.emplace_back(at->first, key);
      }
    }
  }
  for (const auto& [topic, key] : spare) {
    step.draft.depend_on(topic, key);
    step.draft.erase(topic, key);
  }
  return !has_room();
}

Transaction Desk::plan(Time now) {
  planned_.clear();
  if (needs_set_up_) {
    Step step(tables_);
    set_up(step);
    Transaction transaction = step.finish();
    if (!transaction.operations.empty()) return transaction;
    needs_set_up_ = false;
    is_set_up_ = true;
    std::erase_if(replies_, [&](const auto& each) { return !tables_.contains(each.first); });
  }
  for (auto& [topic, replies] : replies_) {
    while (!replies.empty() && !is_there({topic, replies.front()})) replies.pop_front();
  }
  Step step(tables_);
  serve_requests(step, now);
  if (singles_ == 0 || planned_.empty()) {
    drop_old_replies(step, now);
    if (needs_upkeep_) needs_upkeep_ = clear_away(step, now);
  }
  return step.finish();
}

void Desk::note_refusal(const Error& error) {
  // Without a request, it is the service's own upkeep that the IL does not allow.
  if (planned_.empty() || (planned_[0] == refused_ && std::exchange(is_refused_twice_, true))) {
    throw Exception(error);
  }
  if (planned_[0] == refused_) return;
  if (singles_ == 0) {
    singles_ = planned_.size();
  } else {
    refused_ = planned_[0];
    is_refused_twice_ = false;
    refusal_ = error.message;
  }
}

void Desk::note_success() {
  singles_ -= std::min(singles_, planned_.size());
}

}  // namespace af::sandbox
