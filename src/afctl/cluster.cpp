#include "afctl/api.hpp"
#include "afctl/commands.hpp"
#include "afctl/output.hpp"

namespace af::afctl {

Exit show_cluster(const Arguments& arguments) {
  const Json cluster = get_json("/_/cluster");
  const bool has_quorum = dig(cluster, "Quorum") == true;
  Table rows = {{"NAME", "URL", "ROLE", "STATE", "REVISION", "LAG", "VERSION"}};
  for (const Json& member : dig(cluster, "Members")) {
    const char* role = dig(member, "Leader") == true       ? "leader"
                       : dig(member, "Reconciles") == true ? "follower"
                                                           : "topics only";
    const char* state = !has_quorum                 ? (dig(member, "Self") == true ? "no quorum" : "unknown")
                        : dig(member, "Up") == true ? "up"
                                                    : "down";
    rows.push_back({text_of(dig(member, "Name")), text_of(dig(member, "Url")), role, state,
                    dump(dig(member, "Revision")), dump(dig(member, "Lag")),
                    text_of(dig(member, "Version"))});
  }
  arguments.wants_json() ? print_json(dump(cluster)) : print_table(rows);
  if (!has_quorum) print_note("afctl: etcd has no quorum, or this node cannot reach it.");
  return has_quorum ? Exit::done : Exit::failed;
}

}  // namespace af::afctl
