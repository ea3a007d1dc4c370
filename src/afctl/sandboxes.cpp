#include <fmt/format.h>

#include "af/sandbox.hpp"
#include "afctl/commands.hpp"
#include "afctl/endpoint.hpp"
#include "afctl/output.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "il/topic.hpp"
#include "model/command.hpp"
#include "model/layout.hpp"

// These use the library, whose view of a sandbox is the one that programs get.
namespace af::afctl {
namespace {

class Sandboxes {
 public:
  explicit Sandboxes(const Arguments& arguments)
      : arguments_(arguments), il_(library_options(std::chrono::seconds(5))), root_(find_root()) {}

  Exit list() {
    Json listed = Json::array();
    Table rows = {{"SANDBOX", "BASIS", "PERSISTED", "NAME"}, {root_, "", "yes", ""}};
    for (const EntryPtr& entry : entries_of(model::list_topic(root_))) {
      const Json value = json_of(entry->value);
      const model::Sandbox sandbox = model::listed_sandbox(root_, *entry);
      listed.push_back({{"key", entry->key}, {"value", value}});
      rows.push_back({sandbox.id, sandbox.basis.empty() ? root_ : sandbox.basis,
                      sandbox.persisted ? "yes" : "no", text_of(dig(value, "name"))});
    }
    return show(dump(listed), rows);
  }

  Exit manage(const std::string& command, const char* done) {
    Json request = {{"sandboxId", arguments_.key}, {"command", command}};
    if (command.starts_with("CREATE")) {
      request["createInfo"] = {{"name", arguments_.key},
                               {"persisted", !arguments_.is_volatile},
                               {"basisSandbox", arguments_.basis}};
    }
    return ask(model::commands_topic(root_), request, done);
  }

  Exit undo() {
    const auto count = arguments_.names.empty() ? 1 : parse_number<std::uint32_t>(arguments_.names[0]);
    if (count.value_or(0) == 0) throw Stop{Exit::bad_input, "COUNT is a whole number, from 1."};
    return ask(sandbox().requests(), {{"nextChangeSetId", view().next_change_set_id()}, {"undo", *count}},
               "undone");
  }

  Exit state() {
    const SandboxView::State state = view().state();
    const std::string within = model::beneath(model::normal_object(arguments_.prefix));
    Table rows = {{"OBJECT", "ATTRIBUTE", "VALUE"}};
    std::vector<std::string> objects;
    for (const auto& [object, attributes] : state.objects) {
      if (!model::beneath(object).starts_with(within)) continue;
      std::vector<std::string> members;
      for (const auto& [attribute, value] : attributes) {
        rows.push_back({object, attribute, on_one_line(value)});
        members.push_back(json_string(attribute) + ":" + value);
      }
      if (attributes.empty()) rows.push_back({object, "", ""});
      objects.push_back(json_string(object) + ":{" + join(members, ",") + "}");
    }
    return show(fmt::format(R"({{"nextChangeSetId":{},"objects":{{{}}}}})", state.next_change_set_id,
                            join(objects, ",")),
                rows);
  }

  Exit diff() {
    Table rows = {{"OP", "OBJECT", "ATTRIBUTE", "BEFORE", "AFTER"}};
    std::vector<std::string> changes;
    for (const SandboxView::Change& each : view().changes()) {
      rows.push_back(
          {each.op, each.object, each.attribute, on_one_line(each.before), on_one_line(each.after)});
      changes.push_back(fmt::format(
          R"({{"op":"{}","objectRef":{}{}{}}})", each.op, json_string(each.object),
          each.after.empty() ? ""
                             : ",\"attributeId\":" + json_string(each.attribute) + ",\"value\":" + each.after,
          each.before.empty() ? "" : ",\"before\":" + each.before));
    }
    show("[" + join(changes, ",") + "]", rows);
    return changes.empty() ? Exit::done : Exit::failed;
  }

  Exit log() {
    Table rows = {{"ID", "TIME", "SENDER", "TARGETS"}};
    std::vector<std::string> lines;
    for (const EntryPtr& entry : entries_of(sandbox().change_sets())) {
      const std::string id = std::to_string(model::id_in(entry->key).value_or(0));
      if (arguments_.wants_json()) {
        lines.push_back(
            fmt::format(R"({{"id":{},"time":"{}","cs":{}}})", id, format_time(entry->time), entry->value));
      } else {
        rows.push_back({id, format_time(entry->time), text_of(dig(json_of(entry->value), "sender")),
                        targets_of(*entry)});
      }
    }
    return show("[" + join(lines, ",") + "]", rows);
  }

 private:
  static std::string targets_of(const Entry& change_set) {
    constexpr std::size_t most_named = 5;
    const auto commands = model::parse_commands(change_set.value);
    std::vector<std::string> targets;
    for (std::size_t i = 0; commands && i < std::min(commands->size(), most_named); ++i) {
      constexpr std::array marks = {"", "create ", "delete "};
      targets.push_back(marks.at(static_cast<std::size_t>((*commands)[i].kind)) +
                        model::describe_target((*commands)[i].target()));
    }
    if (commands && commands->size() > most_named) {
      targets.push_back(fmt::format("and {} more", commands->size() - most_named));
    }
    return join(targets);
  }

  std::vector<EntryPtr> entries_of(const std::string& topic, const std::string& prefix = {}) {
    return il_.list(topic, {prefix}).value().entries;
  }

  std::string find_root() {
    if (!arguments_.root.empty()) return arguments_.root;
    std::vector<std::string> roots;
    for (const EntryPtr& entry : entries_of(il::topics_topic, std::string(model::list_prefix))) {
      roots.push_back(entry->key.substr(model::list_prefix.size()));
    }
    if (roots.size() == 1) return roots[0];
    throw roots.empty()
        ? Stop{Exit::failed, "There is no root that this token may read. Is the sandbox manager deployed?"}
        : Stop{Exit::bad_input, "Give --root, one of " + join(roots) + "."};
  }

  model::Sandbox sandbox() const {
    return {root_, equal_ignoring_case(arguments_.key, root_) ? "" : arguments_.key};
  }
  SandboxView view() const { return SandboxView::open(il_, root_, arguments_.key).value(); }

  Exit show(const std::string& json, const Table& rows) const {
    arguments_.wants_json() ? print_json(json) : print_table(rows);
    return Exit::done;
  }

  Exit ask(const std::string& topic, const Json& request, const char* done) {
    const Reply reply = il_.request(topic, dump(request)).value();
    const Json answer = json_of(reply.value);
    if (const std::string& message = text_of(dig(answer, "message")); !reply.refused && !message.empty()) {
      throw Stop{Exit::failed, message, reply.value};
    }
    if (reply.refused) {
      throw Stop{Exit::failed, text_of(dig(answer, "status")) + ": " + text_of(dig(answer, "message")),
                 reply.value};
    }
    arguments_.wants_json() ? print_json(reply.value) : print("sandbox " + arguments_.key + " " + done);
    return Exit::done;
  }

  const Arguments& arguments_;
  Il il_;
  std::string root_;
};

}  // namespace

Exit use_sandbox(const std::string& verb, const Arguments& arguments) try {
  Sandboxes sandboxes(arguments);
  if (verb == "create") return sandboxes.manage("CREATE_EMPTY_SANDBOX", "created");
  if (verb == "accept") return sandboxes.manage("ACCEPT_SANDBOX", "accepted");
  if (verb == "cancel") return sandboxes.manage("CANCEL_SANDBOX", "cancelled");
  if (verb == "remove") return sandboxes.manage("REMOVE_SANDBOX", "removed");
  return verb == "list"   ? sandboxes.list()
         : verb == "show" ? sandboxes.state()
         : verb == "diff" ? sandboxes.diff()
         : verb == "log"  ? sandboxes.log()
                          : sandboxes.undo();
} catch (const Exception& failure) {
  const Code code = failure.error.code;
  throw Stop{code == Code::unavailable || code == Code::in_doubt ? Exit::unreachable
             : code == Code::not_found || code == Code::no_topic ? Exit::failed
                                                                 : Exit::bad_input,
             failure.what()};
}

}  // namespace af::afctl
