#include <fmt/format.h>

#include <algorithm>

#include "base/crypto.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "sandbox/step.hpp"

namespace af::sandbox {
namespace {

/// Of what one accept or undo moves, which must fit into one transaction.
constexpr std::size_t most_moved_commands = 60'000;
constexpr std::size_t most_moved_bytes = std::size_t{20} << 20;
constexpr std::size_t part_bytes = std::size_t{512} << 10;

struct ChangeRequest {
  Id seen = 0;
  std::string_view change_set;
  std::optional<std::size_t> undo;
  bool accepts = false;
};

ChangeRequest read_request(std::string_view text) {
  ChangeRequest request;
  std::optional<Id> seen;
  for (const RawMember& member : text.starts_with('{') ? raw_members(text) : std::vector<RawMember>{}) {
    // Protobuf's JSON has large numbers in quotes.
    const auto number = [&] {
      return parse_number<Id>(member.text.starts_with('"') ? member.text.substr(1, member.text.size() - 2)
                                                           : member.text);
    };
    if (member.name == "nextChangeSetId") {
      seen = number();
    } else if (member.name == "cs") {
      request.change_set = member.text;
    } else if (member.name == "undo") {
      request.undo = number();
      if (request.undo.value_or(0) == 0) reject("undo is the number of change sets to take back, from 1.");
    } else if (member.name == "accept") {
      request.accepts = member.text == "true";
    } else {
      reject("Unknown field " + quote(member.name) + "." +
             suggestion(member.name, {"nextChangeSetId", "cs", "undo", "accept"}));
    }
  }
  if (!seen) reject("A request is an object whose nextChangeSetId is a whole number.");
  if (int{!request.change_set.empty()} + int{request.undo.has_value()} + int{request.accepts} != 1) {
    reject("A request has exactly one of cs, undo and accept.");
  }
  request.seen = *seen;
  return request;
}

std::vector<const Command*> pointers_to(const std::vector<Command>& commands) {
  std::vector<const Command*> pointers;
  pointers.reserve(commands.size());
  for (const Command& command : commands) pointers.push_back(&command);
  return pointers;
}

std::string_view member_of(std::string_view object, std::string_view name) {
  const std::vector<RawMember> members = raw_members(object);
  const auto found = std::ranges::find(members, name, &RawMember::name);
  return found == members.end() ? "" : found->text;
}

void check_conflicts(const History& history, const std::vector<const Command*>& commands, Id seen,
                     const std::string& where, const std::string& except_from = {}) {
  std::vector<std::string> targets = history.conflicts(commands, seen, except_from);
  if (!targets.empty()) {
    throw Answer{"CONFLICT", fmt::format("{} changed {}.", where, join(targets)), std::move(targets)};
  }
}

void check_size(const std::vector<const Command*>& commands, std::string_view what) {
  std::size_t bytes = 0;
  for (const Command* command : commands) {
    bytes += command->text.size() + command->object.size() + command->attribute.size();
  }
  if (commands.size() <= most_moved_commands && bytes <= most_moved_bytes) return;
  reject(fmt::format("One {} may move up to {} commands, of {} bytes.", what, most_moved_commands,
                     most_moved_bytes));
}

void append(Step& step, History& history, const ChangeRequest& asked, const Entry& request) {
  const auto commands = model::parse_commands(asked.change_set);
  if (!commands) reject("At /cs" + commands.error().pointer + ": " + commands.error().message);
  if (!member_of(asked.change_set, "continues").empty()) {
    reject("Only the change sets of an accept have the field continues.");
  }
  const std::vector<const Command*> all = pointers_to(*commands);
  step.check_rights(history.sandbox().root, request.writer, all);
  check_conflicts(history, all, asked.seen, "Others have since");
  const std::string_view sender = member_of(asked.change_set, "sender");
  history.append(std::string(asked.change_set), all,
                 request.writer + " " + (sender.size() > 100 ? digest_of(sender) : std::string(sender)));
}

void undo(Step& step, History& history, std::size_t count, const Entry& request) {
  // The parts of one accept are one step.
  std::vector<EntryPtr> undone;
  std::size_t steps = 0;
  for (const EntryPtr& entry : history.latest(std::min(count, History::undo_depth) + History::undo_depth)) {
    if (steps == std::min(count, History::undo_depth)) break;
    undone.push_back(entry);
    steps += member_of(entry->value, "continues") == "true" ? 0 : 1;
  }
  if (steps < count) reject(fmt::format("Only {} change sets can be undone.", steps));
  std::vector<Command> commands;
  for (const EntryPtr& entry : undone) {
    if (auto own = model::parse_commands(entry->value)) std::ranges::move(*own, std::back_inserter(commands));
    if (commands.size() > most_moved_commands) break;
  }
  check_size(pointers_to(commands), "undo");
  step.check_rights(history.sandbox().root, request.writer, pointers_to(commands));
  history.undo(undone);
}

}  // namespace

void accept(Step& step, const model::Sandbox& sandbox, const Entry& request) {
  if (sandbox.id.empty()) reject("The root has no basis to be accepted into.");
  History& own = step.history(sandbox);
  History& basis = step.basis_of(sandbox);
  const model::Layer layer = own.layer();
  const std::vector<const Command*> commands = layer.combined();
  check_size(commands, "accept");
  step.check_rights(sandbox.root, request.writer, commands);
  check_conflicts(basis, commands, own.head().base,
                  "Since this sandbox began, " + basis.sandbox().label() + " has");
  // A sandbox in between that was emptied since has begun anew, and would not notice these at its own accept.
  const std::vector<model::Sandbox> chain = step.above(sandbox);
  for (std::size_t i = 1; i < chain.size() && i <= own.head().outer.size(); ++i) {
    const Id seen = own.head().outer[i - 1];
    bool is_hidden = false;
    for (std::size_t between = 0; between < i; ++between) {
      const model::Head& head = step.history(chain[between]).head();
      const std::size_t level = i - between - 1;
      is_hidden |= level > head.outer.size() || (level == 0 ? head.base : head.outer[level - 1]) > seen;
    }
    if (!is_hidden) continue;
    check_conflicts(step.history(chain[i]), commands, seen,
                    "Since this sandbox began, " + chain[i].label() + " has", chain[i - 1].id);
  }
  for (auto next = commands.begin(); next != commands.end();) {
    std::string text =
        fmt::format(R"({{"timestamp":"{}","sender":{},"accepted":{},{}"commands":[)",
                    request.time.time_since_epoch() / std::chrono::seconds(1), json_string(request.writer),
                    json_string(sandbox.id), next == commands.begin() ? "" : "\"continues\":true,");
    std::vector<const Command*> part;
    while (next != commands.end() && part.size() < model::most_commands &&
           (part.empty() || text.size() + (*next)->text.size() < part_bytes)) {
      text.append(part.empty() ? "" : ",").append((*next)->text);
      part.push_back(*next++);
    }
    basis.append(text + "]}", part, "", sandbox.id);
  }
  own.empty(false, step.bases_of(sandbox), request.revision);
}

void change(Step& step, const model::Sandbox& sandbox, const Entry& request) {
  const ChangeRequest asked = read_request(trim(request.value));
  History& history = step.history(sandbox);
  const model::Head& head = history.head();
  if (asked.seen > head.next) {
    reject(fmt::format("nextChangeSetId is {}, but the sandbox has only got to {}.", asked.seen, head.next));
  }
  if (asked.seen != 0 && asked.seen < head.lost) {
    throw Answer{"CONFLICT",
                 "The sandbox is not persisted, and has lost its changes in a restart of the IL."};
  }
  if (!asked.change_set.empty()) return append(step, history, asked, request);
  if (asked.seen < head.next) {
    throw Answer{"CONFLICT",
                 fmt::format("The sandbox has changed since {}, so it would not be what the sender has seen.",
                             asked.seen)};
  }
  step.is_long = true;
  asked.accepts ? accept(step, sandbox, request) : undo(step, history, *asked.undo, request);
}

}  // namespace af::sandbox
