#include <fmt/format.h>

#include "afctl/api.hpp"
#include "afctl/commands.hpp"
#include "afctl/output.hpp"
#include "base/text.hpp"
#include "reconcile/goal.hpp"
#include "reconcile/topics.hpp"
#include "spec/document.hpp"

namespace af::afctl {
namespace {

namespace topic = reconcile::topic;
using reconcile::Status;

std::string pairs_text(const Json& object) {
  std::vector<std::string> pairs;
  for (const auto& member : object.items()) pairs.push_back(member.key() + "=" + text_of(member.value()));
  return join(pairs, ",");
}

std::string ports_text(const Json& ports) {
  std::vector<std::string> texts;
  for (const Json& port : ports) {
    texts.push_back(fmt::format("{}->{}/{}", integer_of(dig(port, "PublishedPort")),
                                integer_of(dig(port, "TargetPort")), text_of(dig(port, "Protocol"))));
  }
  return join(texts, ",");
}

void print_section(const char* title, const Table& rows) {
  if (rows.size() < 2) return;
  print("");
  print(title);
  print_table(rows, "  ");
}

void print_details(const Status& status) {
  Table facts = {{"Name:", status.name}, {"State:", reconcile::summary_of(status)}};
  if (!status.message.empty()) facts.push_back({"Message:", status.message});
  if (!status.stack.empty()) facts.push_back({"Stack:", status.stack});
  const bool runs_other = status.running_revision != 0 && status.running_revision != status.revision;
  facts.push_back(
      {"Revision:", std::to_string(status.revision) +
                        (runs_other ? fmt::format(" (running: {})", status.running_revision) : "")});
  facts.push_back({"Restarts:", std::to_string(status.restarts)});
  for (const std::string& warning : status.warnings) facts.push_back({"Warning:", warning});
  print_table(facts);

  Table instances = {{"ID", "SLOT", "NODE", "STATE", "SINCE", "PORTS"}};
  for (const reconcile::Instance& each : status.instances) {
    instances.push_back(
        {each.id, std::to_string(each.slot), each.node, each.state, each.since, ports_text(each.ports)});
  }
  print_section("Instances:", instances);
  Table failures = {{"TIME", "SLOT", "NODE", "REASON", "MESSAGE"}};
  for (const reconcile::Failure& each : status.failures) {
    failures.push_back({each.time, std::to_string(each.slot), each.node, each.reason, each.message});
  }
  print_section("Recent failures:", failures);
  if (!status.logs.empty()) {
    print("");
    print("Last lines of the failed instance:");
  }
  for (const std::string& line : status.logs) print("  | " + line);
}

std::string state_text(const std::string& name) {
  try {
    return call({"GET", path_of({topic::current, "values", name})}).body;
  } catch (Stop& stop) {
    if (code_of(stop) == "not_found") stop.message = "There is no service " + quote(name) + ".";
    throw;
  }
}

}  // namespace

Exit print_list(const Arguments& arguments, const std::string& path, std::vector<std::string> heading,
                const std::function<std::vector<std::string>(const Json&)>& row_of) {
  const std::string text = call({"GET", path}).body;
  Table rows = {std::move(heading)};
  for (const Json& element : Json::parse(text)) rows.push_back(row_of(element));
  arguments.wants_json() ? print_json(text) : print_table(rows);
  return Exit::done;
}

Exit get(const Arguments& arguments) {
  std::vector<std::string> texts;
  texts.reserve(arguments.names.size());
  for (const std::string& name : arguments.names) texts.push_back(state_text(name));
  if (texts.empty()) {
    const std::string listed = call({"GET", path_of({topic::current, "values"})}).body;
    for (const RawMember& entry : raw_members(listed)) {
      for (const RawMember& member : raw_members(entry.text)) {
        if (member.name == "value") texts.emplace_back(member.text);
      }
    }
  }
  Table rows = {{"NAME", "STACK", "STATE", "READY", "STABLE", "RESTARTS", "REVISION", "REASON"}};
  Table plans = {{"NAME", "PLAN"}};
  std::erase_if(texts, [&](const std::string& text) {
    const Status status = reconcile::parse_status(text);
    if (!arguments.stack.empty() && status.stack != arguments.stack) return true;
    if (status.reason == "Restored") plans.push_back({status.name, status.message});
    rows.push_back({status.name, status.stack.empty() ? "-" : status.stack,
                    std::string(name_of(status.state)),
                    fmt::format("{}/{}", status.running + status.completed, status.desired),
                    status.stable ? "yes" : "no", std::to_string(status.restarts),
                    std::to_string(status.revision), status.reason});
    return false;
  });
  if (!arguments.wants_json()) {
    print_table(rows);
    print_section("Restored from a backup, and waiting for afctl resume:", plans);
  } else {
    print_json(arguments.names.size() == 1 && texts.size() == 1 ? texts[0] : "[" + join(texts, ",") + "]");
  }
  return Exit::done;
}

Exit describe(const Arguments& arguments) {
  const std::string state = state_text(arguments.key);
  const Json listed =
      get_json(path_of({topic::desired, "values"}, {{"prefix", arguments.key}, {"limit", "1"}}));
  const Json written = !listed.empty() && listed[0]["key"] == arguments.key ? listed[0]["value"] : Json();
  if (arguments.wants_json()) {
    print_json(fmt::format(R"({{"Current":{},"Desired":{}}})", state, dump(written)));
    return Exit::done;
  }
  print_details(reconcile::parse_status(state));
  if (written.is_null()) return Exit::done;
  print("");
  print("Spec:");
  for (const std::string& line : split(written.dump(2), '\n')) print("  " + line);
  return Exit::done;
}

Exit history(const Arguments& arguments) {
  return print_list(
      arguments, path_of({"_", "services", arguments.key, "history"}),
      {"REVISION", "TIME", "WRITER", "CAUSE", "IMAGE"}, [](const Json& past) {
        const auto service =
            spec::parse_document(spec::Kind::service, dig(past, "Spec"), text_of(dig(past, "Name")));
        return std::vector{
            dump(dig(past, "Revision")), text_of(dig(past, "Time")), text_of(dig(past, "Writer")),
            text_of(dig(past, "Cause")),
            service ? text_of(dig(service->normal, "TaskTemplate", "ContainerSpec", "Image")) : ""};
      });
}

Exit nodes(const Arguments& arguments) {
  return print_list(arguments, "/_/nodes",
                    {"HOSTNAME", "ROLE", "STATE", "AVAILABILITY", "ADDRESS", "PLATFORM", "LABELS"},
                    [](const Json& node) {
                      const auto field = [&](const char* name) { return text_of(dig(node, name)); };
                      return std::vector{field("Hostname"),
                                         field("Role"),
                                         field("State"),
                                         field("Availability"),
                                         field("Address"),
                                         field("OS") + "/" + field("Architecture"),
                                         pairs_text(dig(node, "Labels"))};
                    });
}

Exit list_secrets(const Arguments& arguments) {
  return print_list(arguments, path_of({topic::secrets, "values"}), {"NAME", "STACK", "REVISION"},
                    [](const Json& entry) {
                      const std::string& stack = text_of(dig(entry, "value", "Stack"));
                      return std::vector{text_of(dig(entry, "key")), stack.empty() ? "-" : stack,
                                         dump(dig(entry, "revision"))};
                    });
}

}  // namespace af::afctl
