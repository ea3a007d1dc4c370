#include "sandbox/history.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"

namespace af::sandbox {
namespace {

constexpr std::size_t fold_step = 100;
/// How many ids one durable write sets aside for a sandbox that is not persisted.
constexpr Id reserved_ids = 1000;

std::string reservation_key(const model::Sandbox& sandbox) {
  return "ids/" + lower(sandbox.id);
}

Id reserved_for(const Draft& draft, const model::Sandbox& sandbox) {
  const EntryPtr entry = draft.get(model::store_topic(sandbox.root), reservation_key(sandbox));
  return entry ? parse_number<Id>(entry->value).value_or(0) : 0;
}

std::vector<Command> commands_in(const Entry& change_set) {
  auto commands = model::parse_commands(change_set.value);
  return commands ? std::move(*commands) : std::vector<Command>{};
}

}  // namespace

History::History(Draft& draft, model::Sandbox sandbox, const std::function<Bases()>& bases)
    : draft_(draft),
      sandbox_(std::move(sandbox)),
      store_(sandbox_.store()),
      change_sets_(sandbox_.change_sets()) {
  draft.depend_on(store_, sandbox_.head_key());
  if (const EntryPtr stored = draft.get(store_, sandbox_.head_key())) {
    head_ = model::parse_head(stored->value);
  } else {
    head_.next = head_.since = head_.lost = sandbox_.persisted ? 0 : reserved_for(draft, sandbox_);
    rest_on(bases());
    is_changed_ = true;
  }
  // Change sets that someone else has put there keep their ids.
  if (const std::vector<EntryPtr> last = latest(1); !last.empty()) {
    head_.next = std::max(head_.next, *model::id_in(last[0]->key) + 1);
  }
}

std::vector<std::string> History::conflicts(const std::vector<const Command*>& commands, Id seen,
                                            const std::string& except_from) const {
  constexpr std::size_t most_named = 20;
  std::set<std::string> found;
  const std::string prefix = sandbox_.index_prefix(head_);
  const auto look = [&](const Entry& touched) {
    // An id, or [id, the sandbox that it was accepted from].
    const std::vector<RawMember> parts = raw_members(touched.value);
    if (parts.size() == 2 && parts[1].text == '"' + lower(except_from) + '"') return true;
    const Id id = parse_number<Id>(parts.empty() ? touched.value : parts[0].text).value_or(0);
    // A cancel has touched all that it dropped, without a write for each.
    const Id after = std::max(id + 1, id < head_.cancelled_since ? head_.cancelled_before
                                      : id < head_.cancelled     ? head_.cancelled
                                                                 : 0);
    if (after > seen) {
      found.insert(model::describe_target(std::string_view(touched.key).substr(prefix.size())));
    }
    return found.size() < most_named;
  };
  std::set<std::string> scanned;
  for (std::size_t i = 0; seen < head_.next && i < commands.size() && found.size() < most_named; ++i) {
    const Command& command = *commands[i];
    std::vector<std::string> targets = model::deletions_of(command.object);
    targets.push_back(command.target());
    for (const std::string& target : targets) {
      if (const EntryPtr touched = draft_.get(store_, prefix + target)) look(*touched);
    }
    if (command.kind == Command::Kind::erase && scanned.insert(command.object).second) {
      draft_.scan(store_, prefix + model::beneath(command.object), look);
    }
  }
  return {found.begin(), found.end()};
}

std::vector<EntryPtr> History::latest(std::size_t count) const {
  const Entries& all = draft_.entries(change_sets_);
  std::vector<EntryPtr> found;
  for (auto at = all.rbegin(); at != all.rend() && found.size() < count; ++at) {
    const std::optional<Id> id = model::id_in(at->first);
    if (id && *id < head_.folded) break;
    if (id) found.push_back(at->second);
  }
  return found;
}

model::Layer History::layer() const {
  model::Layer layer;
  const std::string prefix = sandbox_.snapshot_prefix(head_);
  draft_.scan(store_, prefix, [&](const Entry& entry) {
    layer.set_snapshot(entry.key.substr(prefix.size()), entry.value);
    return true;
  });
  for (const EntryPtr& entry : latest(SIZE_MAX)) {
    layer.set_change_set(*model::id_in(entry->key), entry->value);
  }
  return layer;
}

void History::rest_on(const Bases& bases) {
  head_.base = bases.empty() ? 0 : bases[0];
  head_.outer.assign(bases.begin() + (bases.empty() ? 0 : 1), bases.end());
}

Id History::take_id() {
  is_changed_ = true;
  if (!sandbox_.persisted && head_.next >= reserved_for(draft_, sandbox_)) {
    draft_.put(model::store_topic(sandbox_.root), reservation_key(sandbox_),
               std::to_string(head_.next + reserved_ids));
  }
  return head_.next++;
}

void History::touch(const Command& command, Id id, const std::string& from) {
  const std::string key = sandbox_.index_prefix(head_) + command.target();
  const EntryPtr before = draft_.get(store_, key);
  if (std::string text = from.empty() ? std::to_string(id) : fmt::format("[{},\"{}\"]", id, lower(from));
      !before || before->value != text) {
    draft_.put(store_, key, std::move(text));
  }
}

void History::append(std::string text, const std::vector<const Command*>& commands, const std::string& author,
                     const std::string& from) {
  const std::vector<EntryPtr> last =
      !author.empty() && author == head_.last_author ? latest(1) : std::vector<EntryPtr>{};
  if (!last.empty()) {
    std::set<std::string> targets;
    for (const Command* command : commands) targets.insert(command->target());
    if (std::ranges::all_of(commands_in(*last[0]),
                            [&](const Command& each) { return targets.contains(each.target()); })) {
      draft_.erase(change_sets_, last[0]->key);
      head_.unfolded -= std::min<std::uint64_t>(head_.unfolded, 1);
    }
  }
  const Id id = take_id();
  draft_.put(change_sets_, model::key_of(id), std::move(text));
  for (const Command* command : commands) touch(*command, id, from);
  ++head_.unfolded;
  head_.last_author = author;
}

void History::undo(const std::vector<EntryPtr>& change_sets) {
  const Id id = take_id();
  for (const EntryPtr& entry : change_sets) {
    for (const Command& command : commands_in(*entry)) touch(command, id);
    draft_.erase(change_sets_, entry->key);
  }
  head_.unfolded -= std::min<std::uint64_t>(head_.unfolded, change_sets.size());
  head_.last_author.clear();
}

void History::discard(const std::string& prefix) {
  bool has_keys = false;
  draft_.scan(store_, prefix, [&](const Entry&) { return !(has_keys = true); });
  if (has_keys) draft_.put(store_, std::string(garbage_prefix) + prefix, "true");
}

void History::empty(bool is_cancel, const Bases& bases, std::uint64_t generation) {
  const Entries& all = draft_.entries(change_sets_);
  if (is_cancel && !all.empty()) {
    head_.cancelled_before = std::exchange(head_.cancelled, take_id() + 1);
    head_.cancelled_since = head_.since;
  }
  // Those who watch the topic see each go, unless they are too many for a transaction.
  if (all.size() > 2 * undo_depth) {
    draft_.define({change_sets_, sandbox_.persisted}, true);
  } else {
    while (!all.empty()) draft_.erase(change_sets_, all.begin()->first);
  }
  discard(sandbox_.snapshot_prefix(head_));
  head_.generation = std::max(generation, head_.generation + 1);
  head_.since = head_.folded = head_.next;
  rest_on(bases);
  head_.unfolded = 0;
  head_.last_author.clear();
  is_changed_ = true;
}

void History::begin(const Bases& bases, std::uint64_t incarnation) {
  remove();
  head_ = {.incarnation = incarnation, .generation = incarnation};
  rest_on(bases);
  is_changed_ = true;
}

void History::remove() {
  discard(sandbox_.snapshot_prefix(head_));
  discard(sandbox_.index_prefix(head_));
  draft_.erase(store_, sandbox_.head_key());
  draft_.erase(model::store_topic(sandbox_.root), reservation_key(sandbox_));
  is_changed_ = false;
}

void History::fold() {
  constexpr std::size_t most_writes = 5000;
  constexpr std::size_t most_bytes = std::size_t{2} << 20;
  const std::string prefix = sandbox_.snapshot_prefix(head_);
  // An empty value erases.
  std::map<std::string, std::string> writes;
  const Entries& all = draft_.entries(change_sets_);
  std::size_t bytes = 0;
  for (auto at = all.lower_bound(model::key_of(head_.folded));
       at != all.end() && head_.unfolded > undo_depth && writes.size() < most_writes && bytes < most_bytes;
       ++at) {
    const std::optional<Id> id = model::id_in(at->first);
    if (!id) continue;
    const std::vector<Command> commands = commands_in(*at->second);
    for (std::size_t i = 0; i < commands.size(); ++i) {
      if (commands[i].kind == Command::Kind::erase) {
        // This only saves room: whatever stays is older than the deletion, and so does not count.
        const std::string below = prefix + model::beneath(commands[i].object);
        for (auto each = writes.lower_bound(below); each != writes.end() && each->first.starts_with(below);
             ++each) {
          each->second.clear();
        }
        draft_.scan(store_, below, [&](const Entry& entry) {
          return writes.size() < most_writes && (writes[entry.key].clear(), true);
        });
      }
      writes[prefix + commands[i].target()] = model::snapshot_text({*id, i}, commands[i]);
    }
    bytes += at->second->value.size();
    head_.folded = *id + 1;
    --head_.unfolded;
  }
  for (auto& [key, text] : writes) {
    text.empty() ? draft_.erase(store_, key) : draft_.put(store_, key, std::move(text));
  }
}

void History::finish() {
  constexpr std::size_t roomy_operations = 20'000;
  constexpr std::size_t roomy_bytes = std::size_t{8} << 20;
  if (!is_changed_) return;
  if (head_.unfolded >= undo_depth + fold_step && draft_.operations() < roomy_operations &&
      draft_.bytes() < roomy_bytes) {
    fold();
  }
  draft_.put(store_, sandbox_.head_key(), to_text(head_));
}

}  // namespace af::sandbox
