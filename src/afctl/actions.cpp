#include "afctl/waiting.hpp"
#include "base/text.hpp"

namespace af::afctl {
namespace {

HttpRequest action_request(const std::string& name, const std::string& action, const Query& query) {
  return {"POST", path_of({"_", "services", name, action}, query)};
}

Query selection(const Arguments& arguments) {
  Query query = {{"all", arguments.all ? "true" : ""}, {"stack", arguments.stack}};
  for (const std::string& name : arguments.names) query.emplace_back("name", name);
  return query;
}

}  // namespace

Exit scale(const Arguments& arguments) {
  std::vector<std::string> pairs = arguments.names;
  if (pairs.size() == 2 && !contains(pairs[0], "=")) pairs = {pairs[0] + "=" + pairs[1]};
  std::vector<HttpRequest> requests;
  for (const std::string& pair : pairs) {
    const std::vector<std::string> parts = split(pair, '=');
    if (parts.size() != 2 || !parse_number<std::uint32_t>(parts[1])) {
      throw Stop{Exit::bad_input, "Expected NAME REPLICAS or NAME=REPLICAS, not " + quote(pair) + "."};
    }
    requests.push_back(action_request(parts[0], "scale", {{"replicas", parts[1]}}));
  }
  return change_and_wait(arguments, requests);
}

Exit control(const std::string& action, const Arguments& arguments) {
  std::vector<HttpRequest> requests;
  requests.reserve(arguments.names.size());
  for (const std::string& name : arguments.names)
    requests.push_back(action_request(name, action, {{"to", arguments.revision}}));
  Arguments adjusted = arguments;
  adjusted.no_wait = arguments.no_wait || action == "pause";
  return change_and_wait(adjusted, requests);
}

Exit adopt(const Arguments& arguments) {
  return change_and_wait(arguments, {{"POST", path_of({"_", "adopt"}, selection(arguments))}});
}

Exit prune(const Arguments& arguments) {
  Arguments adjusted = arguments;
  adjusted.all = arguments.names.empty();
  return change_and_wait(arguments, {{"POST", path_of({"_", "prune"}, selection(adjusted))}});
}

Exit put_secret(const Arguments& arguments) {
  const std::string value = read_input(arguments.files.empty() ? "-" : arguments.files[0]);
  return change_and_wait(
      arguments, {{"PUT", path_of({"_", "secrets", arguments.key}, {{"stack", arguments.stack}}), value}});
}

}  // namespace af::afctl
