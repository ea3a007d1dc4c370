#include <fmt/format.h>

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"
#include "sandbox/step.hpp"

namespace af::sandbox {
namespace {

void check_fields(const Json& object, const std::vector<std::string>& known) {
  for (const auto& member : object.items()) {
    if (std::ranges::count(known, member.key()) == 0) {
      reject("Unknown field " + quote(member.key()) + "." + suggestion(member.key(), known));
    }
  }
}

/// Refuses a name that is not listed here, but whose topics are in use.
void check_unheld(const Step& step, const std::string& root, const std::string& id) {
  if (const auto holder = step.holder_of(root + id)) {
    reject(fmt::format("The topics of {} would be those of {}, of the root {}.", quote(id), holder->label(),
                       holder->root));
  }
}

void check_rights_to_all(Step& step, const model::Sandbox& sandbox, const Entry& request) {
  if (!step.is_restricted(sandbox.root, request.writer)) return;
  const model::Layer layer = step.history(sandbox).layer();
  step.check_rights(sandbox.root, request.writer, layer.combined());
}

model::Sandbox create(Step& step, const Root& root, const std::string& id, const Json& info,
                      const Entry& request) {
  const Json& persisted = dig(info, "persisted");
  const Json& named_basis = dig(info, "basisSandbox");
  if (!(info.is_null() || info.is_object()) || !(persisted.is_null() || persisted.is_boolean()) ||
      !(named_basis.is_null() || named_basis.is_string())) {
    reject("createInfo is an object, in which persisted is true or false and basisSandbox a name.");
  }
  check_fields(info, {"name", "persisted", "basisSandbox"});
  const auto basis = step.find(root.name, text_of(named_basis));
  if (!basis) reject("There is no sandbox " + quote(text_of(named_basis)) + " to be its basis.");
  model::Sandbox sandbox{root.name, id, persisted != false, basis->id};
  if (const auto present = step.find(root.name, id)) {
    const bool is_same = present->id.empty() ? basis->id.empty()
                                             : present->id == id && present->persisted == sandbox.persisted &&
                                                   equal_ignoring_case(present->basis, basis->id);
    if (!is_same) reject("There is a sandbox " + present->label() + " already, with other settings.");
    step.make_topics(*present, root.is_validated);
    return *present;
  }
  check_unheld(step, root.name, id);
  if (step.above(sandbox).size() > deepest_nesting) {
    reject(fmt::format("Sandboxes may be nested up to {} deep.", deepest_nesting));
  }
  step.make_topics(sandbox, root.is_validated, true);
  step.draft.depend_on(model::list_topic(root.name), id);
  const std::string& name = text_of(dig(info, "name"));
  step.draft.put(model::list_topic(root.name), id,
                 dump({{"name", name.empty() ? id : name},
                       {"persisted", sandbox.persisted},
                       {"basisSandbox", basis->label()}}));
  step.history(sandbox).begin(step.bases_of(sandbox), request.revision);
  return sandbox;
}

/// It also finishes a removal, or takes back a creation, that has left only some of the parts.
void remove(Step& step, const Root& root, const std::string& id, const Entry& request) {
  const auto listed = step.find(root.name, id);
  if (listed && listed->id.empty()) reject("The root cannot be removed.");
  listed ? check_rights_to_all(step, *listed, request) : check_unheld(step, root.name, id);
  const model::Sandbox sandbox = listed.value_or(model::Sandbox{root.name, id});
  for (const auto& [key, entry] : step.draft.entries(model::list_topic(root.name))) {
    if (!equal_ignoring_case(model::listed_sandbox(root.name, *entry).basis, id) ||
        equal_ignoring_case(key, id)) {
      continue;
    }
    reject(fmt::format("{} is the basis of {}. Remove that first.", id, key));
  }
  const std::array topics = {sandbox.requests(), sandbox.notifications(), sandbox.change_sets(),
                             sandbox.verdicts()};
  if (!listed && std::ranges::none_of(
                     topics, [&](const std::string& topic) { return step.draft.table(topic) != nullptr; })) {
    throw Answer{"OK", "There was no sandbox " + quote(id) + "."};
  }
  const Table* requests = step.draft.table(sandbox.requests());
  constexpr int most_answered = 10'000;
  for (int i = 0;
       requests != nullptr && requests->config.requests && !requests->entries.empty() && i < most_answered;
       ++i) {
    step.answer(sandbox.requests(), std::string(requests->entries.begin()->first), "",
                {"REJECTED", "The sandbox was removed."}, 0);
  }
  step.history(sandbox).remove();
  for (const std::string& topic : topics) step.draft.drop(topic);
  step.draft.depend_on(model::list_topic(root.name), sandbox.id);
  step.draft.erase(model::list_topic(root.name), sandbox.id);
}

}  // namespace

void manage(Step& step, const Root& root, const Entry& request, std::optional<model::Sandbox>& subject) {
  static const std::vector<std::string> commands = {"CREATE_EMPTY_SANDBOX", "ACCEPT_SANDBOX",
                                                    "CANCEL_SANDBOX", "REMOVE_SANDBOX"};
  const Json asked = json_of(request.value);
  if (!asked.is_object()) reject("A command is an object that has a sandboxId and a command.");
  check_fields(asked, {"sandboxId", "command", "createInfo"});
  const std::string& id = text_of(dig(asked, "sandboxId"));
  if (!model::is_name(id)) {
    reject(fmt::format("{} is no sandboxId: use up to {} letters, digits and \"-_.\".", quote(id),
                       model::longest_name));
  }
  subject = step.find(root.name, id);
  const std::string& command = text_of(dig(asked, "command"));
  if (command == commands[0]) {
    subject = create(step, root, id, dig(asked, "createInfo"), request);
  } else if (command == commands[3]) {
    remove(step, root, id, request);
    subject.reset();
  } else if (command != commands[1] && command != commands[2]) {
    reject("The command is one of " + join(commands) + ".");
  } else if (!subject) {
    reject("There is no sandbox " + quote(id) + ".");
  } else if (command == commands[1]) {
    accept(step, *subject, request);
  } else if (subject->id.empty()) {
    reject("The root cannot be cancelled. Undo its changes.");
  } else {
    check_rights_to_all(step, *subject, request);
    step.history(*subject).empty(true, step.bases_of(*subject), request.revision);
  }
}

}  // namespace af::sandbox
