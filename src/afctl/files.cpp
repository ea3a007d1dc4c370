#include "base/files.hpp"

#include <fmt/format.h>

#include "afctl/output.hpp"
#include "afctl/waiting.hpp"
#include "base/text.hpp"
#include "input/load.hpp"
#include "spec/service.hpp"

namespace af::afctl {
namespace {

input::Input load_files(const Arguments& arguments, bool with_contents = true) {
  auto loaded = input::load({arguments.files, arguments.stack, whole_environment(), with_contents});
  if (!loaded) throw Stop{Exit::bad_input, loaded.error().message};
  for (const std::string& warning : loaded->warnings) print_note("warning: " + warning);
  return std::move(*loaded);
}

HttpRequest deployment_request(const Arguments& arguments, const std::string& route) {
  std::vector<std::string> texts;
  for (input::Loaded& each : load_files(arguments).documents) texts.push_back(std::move(each.text));
  return {"POST",
          path_of({"_", route}, {{"stack", arguments.stack}, {"prune", arguments.prune ? "true" : ""}}),
          "[" + join(texts, ",") + "]"};
}

void print_plan_row(const Json& change) {
  static const std::map<std::string, std::pair<char, const char*>> marks = {
      {"created", {'+', "create"}},
      {"changed", {'~', "change"}},
      {"removed", {'-', "remove"}},
      {"unchanged", {' ', "unchanged"}}};
  const auto [mark, verb] = marks.at(text_of(change["action"]));
  const std::string& note = text_of(change["note"]);
  if (mark == ' ' && note.empty()) return;
  const bool says_restart = change["kind"] == "Service" && (mark == '~' || change["restarts"] == true);
  print(fmt::format("{} {} {}: {}{}{}", mark, lower(text_of(change["kind"])), text_of(change["name"]), verb,
                    !says_restart                ? ""
                    : change["restarts"] == true ? ", restarts its tasks"
                                                 : ", no restart",
                    note.empty() ? "" : "; " + note));
  for (const Json& field : change["fields"]) {
    const Json& from = field["from"];
    const Json& to = field["to"];
    const std::string values = from.is_null() ? dump(to)
                               : to.is_null() ? dump(from)
                                              : dump(from) + " -> " + dump(to);
    print(fmt::format("    {} {}: {}",
                      from.is_null() ? '+'
                      : to.is_null() ? '-'
                                     : '~',
                      text_of(field["field"]), values));
  }
}

}  // namespace

std::string read_input(const std::string& file) {
  auto text = read_file(file == "-" ? "/dev/stdin" : file);
  if (!text) throw Stop{Exit::bad_input, text.error().message};
  return std::move(*text);
}

Exit apply(const Arguments& arguments) {
  return change_and_wait(arguments, deployment_request(arguments, "apply"));
}

Exit diff(const Arguments& arguments) {
  const Json plan = Json::parse(call(deployment_request(arguments, "plan")).body);
  std::map<std::string, int> counts;
  for (const Json& change : plan["changes"]) {
    ++counts[text_of(change["action"])];
    if (!arguments.wants_json()) print_plan_row(change);
  }
  if (arguments.wants_json()) {
    print_json(dump(plan));
  } else {
    print(fmt::format("{} to create, {} to change, {} to remove, {} unchanged.", counts["created"],
                      counts["changed"], counts["removed"], counts["unchanged"]));
  }
  return counts["created"] + counts["changed"] + counts["removed"] > 0 ? Exit::failed : Exit::done;
}

Exit validate(const Arguments& arguments) {
  const input::Input loaded = load_files(arguments);
  Json documents = Json::array();
  for (const input::Loaded& each : loaded.documents) {
    documents.push_back({{"kind", name_of(each.document.kind)}, {"name", each.document.name}});
    if (!arguments.wants_json()) {
      print(fmt::format("{} {} is valid", lower(name_of(each.document.kind)), each.document.name));
    }
  }
  if (arguments.wants_json()) print_json(dump({{"documents", documents}, {"warnings", loaded.warnings}}));
  return Exit::done;
}

Exit convert(const Arguments& arguments) {
  Json services = Json::array();
  for (input::Loaded& each : load_files(arguments, false).documents) {
    if (each.document.kind == spec::Kind::service) {
      services.push_back(spec::flattened(std::move(each.document.normal)));
    }
  }
  print_json(services.dump(2));
  return Exit::done;
}

Exit remove(const Arguments& arguments) {
  Json body = Json::object();
  for (const std::string& name : arguments.names) {
    const std::size_t slash = name.find('/');
    const std::string kind = slash == std::string::npos ? "service" : lower(name.substr(0, slash));
    if (!spec::kind_of({{"Kind", kind}})) {
      throw Stop{Exit::bad_input,
                 "Expected NAME, network/NAME, config/NAME or secret/NAME, not " + quote(name) + "."};
    }
    body[kind + "s"].push_back(name.substr(slash + 1));
  }
  // With files, the stack only gives their contents their names.
  if (arguments.files.empty()) {
    body["stack"] = arguments.stack;
  } else {
    for (const input::Loaded& each : load_files(arguments).documents) {
      body[lower(name_of(each.document.kind)) + "s"].push_back(each.document.name);
    }
  }
  return change_and_wait(arguments, {"POST", "/_/delete", dump(body)});
}

}  // namespace af::afctl
