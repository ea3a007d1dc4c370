#include <algorithm>

#include "afctl/api.hpp"
#include "afctl/commands.hpp"
#include "afctl/failover.hpp"
#include "afctl/output.hpp"
#include "base/text.hpp"

namespace af::afctl {

Exit create_token(const Arguments& arguments) {
  Json asked = {{"Name", arguments.key},      {"Read", arguments.read},     {"Write", arguments.write},
                {"Manage", arguments.manage}, {"Stacks", arguments.stacks}, {"Services", arguments.names}};
  if (!arguments.expires.empty()) asked["Expires"] = arguments.expires;
  if (!arguments.role.empty()) asked["Role"] = arguments.role;
  const HttpAnswer answer =
      call({.method = "POST", .path = "/_/tokens", .body = dump(asked), .may_repeat = false});
  arguments.wants_json() ? print_json(answer.body) : print(text_of(Json::parse(answer.body).at("Token")));
  return Exit::done;
}

Exit list_tokens(const Arguments& arguments) {
  return print_list(
      arguments, "/_/tokens", {"NAME", "ROLE", "READ", "WRITE", "STACKS", "SERVICES", "EXPIRES"},
      [](const Json& token) {
        const auto listed = [&](const char* field) { return join(texts_of(dig(token, field)), ","); };
        return std::vector{text_of(dig(token, "Name")),
                           text_of(dig(token, "Role")),
                           listed("Read"),
                           listed("Write"),
                           listed("Stacks"),
                           listed("Services"),
                           text_of(dig(token, "Expires"))};
      });
}

Exit revoke_token(const Arguments& arguments) {
  const HttpAnswer answer = call({"DELETE", path_of({"_", "tokens", arguments.key})});
  const bool is_service = arguments.key.starts_with("service:");
  arguments.wants_json() ? print_json(answer.body)
                         : print("token " + arguments.key + " revoked" +
                                 (is_service ? "; the service restarts with a new one" : ""));
  return Exit::done;
}

Exit audit(const Arguments& arguments) {
  Json lines = Json::array();
  for (const Json& entry : get_json("/AFAudit/values")) lines.push_back(dig(entry, "value"));
  std::stable_sort(lines.begin(), lines.end(),
                   [](const Json& a, const Json& b) { return dig(a, "Time") < dig(b, "Time"); });
  Table rows = {{"TIME", "WHO", "FROM", "EVENT", "WHAT", "DETAIL"}};
  for (const Json& line : lines) {
    std::vector<std::string>& row = rows.emplace_back();
    for (const char* field : {"Time", "Who", "From", "Event", "What", "Detail"}) {
      row.push_back(text_of(dig(line, field)));
    }
  }
  arguments.wants_json() ? print_json(dump(lines)) : print_table(rows);
  return Exit::done;
}

Exit show_authority(const Arguments& arguments) {
  const std::string pem = call({"GET", "/_/ca"}).body;
  if (arguments.wants_json()) {
    print_json(dump({{"Certificate", pem}}));
  } else {
    for (const std::string& line : split(trim(pem), '\n')) print(line);
  }
  return Exit::done;
}

Exit link_to_explorer(const Arguments& arguments) {
  const Json answer = Json::parse(call({"POST", "/_/sign-in"}).body);
  const std::string link = endpoint().url + "/_/ui/#code=" + text_of(dig(answer, "Code"));
  arguments.wants_json() ? print_json(dump({{"Url", link}})) : print(link);
  return Exit::done;
}

}  // namespace af::afctl
