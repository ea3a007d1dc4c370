#include <fmt/format.h>

#include <algorithm>

#include "afctl/api.hpp"
#include "afctl/commands.hpp"
#include "afctl/output.hpp"
#include "base/text.hpp"
#include "input/source.hpp"

namespace af::afctl {
namespace {

Exit confirm(const Arguments& arguments, const HttpAnswer& answer, const std::string& line) {
  arguments.wants_json() ? print_json(answer.body) : print(line);
  return Exit::done;
}

}  // namespace

Exit put_types(const Arguments& arguments) {
  Json operations = Json::array();
  std::vector<std::string> names;
  for (const std::string& given : arguments.names) {
    const std::size_t equals = given.find('=');
    const std::string file = given.substr(equals + 1);
    names.push_back(equals != std::string::npos ? given.substr(0, equals)
                                                : std::filesystem::path(file).filename().string());
    std::string text;
    try {
      text = input::clean_text(file, read_input(file));
    } catch (const Error& error) {
      throw Stop{Exit::bad_input, error.message};
    }
    operations.push_back(
        {{"op", "put"}, {"topic", "internalTypes"}, {"key", names.back()}, {"value", {{"proto", text}}}});
  }
  return confirm(arguments, call({"POST", "/_/txn", dump({{"operations", operations}})}),
                 join(names) + " registered");
}

Exit list_types(const Arguments& arguments) {
  return print_list(arguments, "/internalTypes/values", {"FILE", "REVISION", "OWNER"}, [](const Json& entry) {
    return std::vector{text_of(dig(entry, "key")), dump(dig(entry, "revision")),
                       text_of(dig(entry, "value", "owner"))};
  });
}

Exit list_topics(const Arguments& arguments) {
  return print_list(arguments, "/internalTopics/values",
                    {"NAME", "DURABILITY", "REQUESTS", "KEY FIELD", "TYPE", "OWNER"}, [](const Json& entry) {
                      const Json& config = dig(entry, "value");
                      return std::vector{text_of(dig(entry, "key")),
                                         text_of(dig(config, "durability")),
                                         std::string(dig(config, "requests") == true ? "yes" : "no"),
                                         text_of(dig(config, "keyField")),
                                         text_of(dig(config, "dataType")),
                                         text_of(dig(config, "owner"))};
                    });
}

Exit create_topic(const Arguments& arguments) {
  Json config = {{"durability", arguments.is_volatile ? "VOLATILE" : "PERSISTENT"},
                 {"requests", arguments.requests},
                 {"dataType", arguments.type.empty() ? "json" : arguments.type}};
  if (!arguments.key_field.empty()) config["keyField"] = arguments.key_field;
  // To write over a topic that is there would reset what is not given here.
  const std::string path = path_of({"internalTopics", "values", arguments.topic});
  try {
    return confirm(arguments, call({"PUT", path, dump(config), {{"If-None-Match", "*"}}}),
                   "topic " + arguments.topic + " created");
  } catch (const Stop& stop) {
    if (code_of(stop) != "condition_failed") throw;
  }
  const HttpAnswer existing = call({"GET", path});
  const Json settings = Json::parse(existing.body);
  for (const char* field : {"durability", "requests", "keyField", "dataType"}) {
    if (dig(settings, field) != dig(config, field)) {
      throw Stop{Exit::failed, "The topic exists, with other settings: " + existing.body};
    }
  }
  return confirm(arguments, existing, "topic " + arguments.topic + " unchanged");
}

Exit delete_from_topic(const Arguments& arguments) {
  // An empty key, as from an unset variable, is refused by `path_of` and must never mean the whole topic.
  const bool is_whole = arguments.names.empty();
  const std::string path = is_whole ? path_of({"internalTopics", "keys", arguments.topic})
                                    : path_of({arguments.topic, "keys", arguments.names[0]});
  return confirm(arguments, call({"DELETE", path}),
                 (is_whole ? "topic " + arguments.topic : "key " + arguments.names[0]) + " deleted");
}

Exit get_from_topic(const Arguments& arguments) {
  if (!arguments.names.empty()) {
    print_json(call({"GET", path_of({arguments.topic, "values", arguments.names[0]})}).body);
    return Exit::done;
  }
  const std::string listed =
      call({"GET", path_of({arguments.topic, "values"}, {{"prefix", arguments.prefix}})}).body;
  if (arguments.wants_json()) {
    print_json(listed);
    return Exit::done;
  }
  Table rows = {{"KEY", "REVISION", "VALUE"}};
  for (const RawMember& entry : raw_members(listed)) {
    std::map<std::string, std::string_view> members;
    for (const RawMember& member : raw_members(entry.text)) members[member.name] = member.text;
    rows.push_back({text_of(Json::parse(members["key"])), std::string(members["revision"]),
                    on_one_line(members["value"])});
  }
  print_table(rows);
  return Exit::done;
}

Exit put_to_topic(const Arguments& arguments) {
  std::vector<std::string> words = arguments.names;
  const bool from_file = !arguments.files.empty();
  if (from_file) words.push_back(read_input(arguments.files[0]));
  if (words.empty() || words.size() > 2 || arguments.files.size() > 1) {
    throw Stop{Exit::bad_input, "Expected TOPIC [KEY] VALUE, or TOPIC [KEY] -f FILE."};
  }
  if (!from_file && words.back() == "-") words.back() = read_input("-");
  if (words.size() == 1 && !from_file && is_word(words[0], "-_. ")) {
    throw Stop{Exit::bad_input, "The key " + quote(words[0]) + " needs a value."};
  }
  std::vector<std::string> path = {arguments.topic, "values"};
  if (words.size() == 2) path.push_back(words[0]);
  HttpRequest request{"POST", path_of(path), words.back()};
  if (!arguments.revision.empty()) request.headers["If-Match"] = arguments.revision;

  const HttpAnswer answer = call(request);
  const Json results = Json::parse(answer.body);
  if (arguments.wants_json()) {
    print_json(answer.body);
  } else {
    for (const Json& result : results.is_array() ? results : Json::array({results})) {
      print(fmt::format("{} has revision {}{}", text_of(result["key"]), dump(result["revision"]),
                        result.contains("reply") ? "; reply: " + dump(result["reply"]) : ""));
    }
  }
  if (answer.status != 202) return Exit::done;
  print_note("afctl: the request is stored, but no service has consumed it yet.");
  return Exit::timed_out;
}

Exit watch_topic(const Arguments& arguments) {
  watch(arguments.topic, arguments.names.empty() ? "" : arguments.names[0], [&](const TopicEvent& event) {
    if (arguments.wants_json()) {
      print_json(fmt::format(R"({{"event":"{}",{})", event.type, event.data.substr(1)));
    } else if (event.type == "list-again") {
      print_note("afctl: changes were missed; the present entries follow.");
    } else if (event.type != "synced") {
      print(fmt::format("{} {}{}{}", event.type, event.type == "drop" ? arguments.topic : event.key,
                        event.value.empty() ? "" : " ", event.value));
    }
    return true;
  });
  return Exit::done;
}

}  // namespace af::afctl
