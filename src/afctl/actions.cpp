#include "afctl/waiting.hpp"
#include "base/text.hpp"

namespace af::afctl {
namespace {

Query selection(const Arguments& arguments) {
  Query query = {{"all", arguments.all ? "true" : ""}, {"stack", arguments.stack}};
  for (const std::string& name : arguments.names) query.emplace_back("name", name);
  return query;
}

}  // namespace

Exit scale(const Arguments& arguments) {
  std::vector<std::string> pairs = arguments.names;
  if (pairs.size() == 2 && !contains(pairs[0], "=")) pairs = {pairs[0] + "=" + pairs[1]};
  Json actions = Json::object();
  for (const std::string& pair : pairs) {
    const std::vector<std::string> parts = split(pair, '=');
    const auto replicas = parse_number<std::uint32_t>(parts.back());
    if (parts.size() != 2 || !replicas) {
      throw Stop{Exit::bad_input, "Expected NAME REPLICAS or NAME=REPLICAS, not " + quote(pair) + "."};
    }
    actions[parts[0]] = {{"Action", "scale"}, {"Replicas", *replicas}};
  }
  return change_and_wait(arguments, {"POST", "/_/actions", dump(actions)});
}

Exit control(const std::string& action, const Arguments& arguments) {
  Json actions = Json::object();
  for (const std::string& name : arguments.names) {
    actions[name] = {{"Action", action}, {"To", parse_number<std::uint64_t>(arguments.revision).value_or(0)}};
  }
  Arguments adjusted = arguments;
  adjusted.no_wait = arguments.no_wait || action == "pause";
  return change_and_wait(adjusted, {"POST", "/_/actions", dump(actions)});
}

Exit resume(const Arguments& arguments) {
  if (arguments.all != arguments.names.empty()) throw Stop{Exit::bad_input, "Name services, or give --all."};
  Arguments chosen = arguments;
  for (const Json& entry : arguments.all ? get_json("/AFCurrentStates/values") : Json()) {
    if (dig(entry, "value", "State") == "Paused") chosen.names.push_back(text_of(dig(entry, "key")));
  }
  return control("resume", chosen);
}

Exit adopt(const Arguments& arguments) {
  return change_and_wait(arguments, {"POST", path_of({"_", "adopt"}, selection(arguments))});
}

Exit prune(const Arguments& arguments) {
  Arguments adjusted = arguments;
  adjusted.all = arguments.names.empty();
  return change_and_wait(arguments, {"POST", path_of({"_", "prune"}, selection(adjusted))});
}

Exit put_secret(const Arguments& arguments) {
  if (arguments.files.size() > 1) {
    throw Stop{Exit::bad_input, "A secret has one value, so -f takes one file."};
  }
  const std::string value = read_input(arguments.files.empty() ? "-" : arguments.files[0]);
  return change_and_wait(
      arguments, {"PUT", path_of({"_", "secrets", arguments.key}, {{"stack", arguments.stack}}), value});
}

}  // namespace af::afctl
