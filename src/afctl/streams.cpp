#include <fmt/format.h>

#include <algorithm>

#include "afctl/api.hpp"
#include "afctl/commands.hpp"
#include "afctl/output.hpp"
#include "reconcile/topics.hpp"

namespace af::afctl {

Exit logs(const Arguments& arguments) {
  Query query = {
      {"follow", arguments.follow ? "true" : ""}, {"since", arguments.since}, {"tail", arguments.tail}};
  for (const std::string& name : arguments.names) query.emplace_back("service", name);
  read_lines(path_of({"_", "logs"}, query), [&](std::string_view text) {
    if (arguments.wants_json()) return print_json(text);
    const Json line = Json::parse(text);
    if (line.contains("Warning")) return print_note("warning: " + text_of(line["Warning"]));
    const std::string slot = integer_of(dig(line, "Slot")) == 0 ? "" : "." + dump(line["Slot"]);
    print(fmt::format("{}{}{}@{} | {}", arguments.timestamps ? text_of(dig(line, "Time")) + " " : "",
                      text_of(dig(line, "Service")), slot, text_of(dig(line, "Node")),
                      text_of(dig(line, "Text"))));
  });
  return Exit::done;
}

Exit events(const Arguments& arguments) {
  std::string last_key;
  watch(reconcile::topic::events, "", [&](const TopicEvent& event) {
    // Keys only grow, so a second snapshot repeats nothing.
    if (event.type != "put" || event.key <= last_key) return arguments.follow || event.type != "synced";
    last_key = event.key;
    const Json line = Json::parse(event.value);
    const std::string& name = text_of(dig(line, "Name"));
    if (!arguments.names.empty() && std::ranges::count(arguments.names, name) == 0) return true;
    const std::string& message = text_of(dig(line, "Message"));
    arguments.wants_json()
        ? print_json(event.value)
        : print(fmt::format("{} {} {}{}{}", text_of(dig(line, "Time")), name, text_of(dig(line, "Event")),
                            message.empty() ? "" : ": ", message));
    return true;
  });
  return Exit::done;
}

}  // namespace af::afctl
