#include <fmt/format.h>

#include "afctl/api.hpp"
#include "afctl/commands.hpp"
#include "afctl/output.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "reconcile/topics.hpp"

namespace af::afctl {
namespace {

/// Null where the token may not read it, or there is none.
Json get_if_there(const std::string& path) {
  try {
    return get_json(path);
  } catch (const Stop& stop) {
    if (stop.problem.empty()) throw;
    return nullptr;
  }
}

/// A report says only how things stood when it was written, so the service's own state is added.
Json with_service(const std::string& name, Json report) {
  const Json state = get_if_there(path_of({reconcile::topic::current, "values", name}));
  const Json& instances = dig(state, "Instances");
  const std::string node = instances.empty() ? "" : text_of(dig(instances[0], "Node"));
  report.update({{"Name", name},
                 {"Service", text_of(dig(state, "State"))},
                 {"Node", node},
                 {"Warnings", Json::array()}});
  for (const Json& each : node.empty() ? Json() : get_if_there("/_/nodes")) {
    if (dig(each, "Hostname") != node || dig(each, "RunsAfd") != true) continue;
    report["Warnings"].push_back(
        "The backup lives on " + node +
        ", the IL's own node, and would be lost with it. Place the service on another.");
  }
  return report;
}

void print_report(const Json& report) {
  const auto field = [&](const char* name) { return text_of(dig(report, name)); };
  Table facts = {{"Name:", field("Name")},
                 {"Service:", field("Service").empty()
                                  ? "not deployed"
                                  : field("Service") + (field("Node").empty() ? "" : " on " + field("Node"))},
                 {"State:", field("State") + ", as of " + field("Time")},
                 {"Saved:", fmt::format("revision {}, {} topics", dump(dig(report, "Revision")),
                                        integer_of(dig(report, "Topics")))},
                 {"Lag:", dump(dig(report, "LagMilliseconds")) + " ms"}};
  if (!field("Message").empty()) facts.push_back({"Message:", field("Message")});
  for (const std::string& warning : texts_of(dig(report, "Warnings"))) facts.push_back({"Warning:", warning});
  if (const Json& restore = dig(report, "Restore"); !restore.is_null()) {
    const char* outcome = dig(restore, "Done") != true       ? "under way"
                          : dig(restore, "Problems").empty() ? "done"
                                                             : "incomplete";
    facts.push_back({"Restore:", fmt::format("from {}, {}, {} writes", text_of(dig(restore, "From")), outcome,
                                             dump(dig(restore, "Written")))});
    for (const std::string& problem : texts_of(dig(restore, "Problems"))) {
      facts.push_back({"Problem:", problem});
    }
  }
  for (const std::string& set : texts_of(dig(report, "Sets"))) {
    facts.push_back({"Set:", set + (set == field("RestoresFrom") ? " (restore=true takes this one)" : "")});
  }
  print_table(facts);
}

}  // namespace

Exit show_backups(const Arguments& arguments) {
  Json reports = Json::array();
  bool is_followed = false;
  for (const Json& entry : get_json("/AFBackups/values")) {
    if (dig(entry, "value", "State").is_null()) continue;
    const Json& report = reports.emplace_back(with_service(text_of(dig(entry, "key")), dig(entry, "value")));
    // A service that follows reports every 30 s at least.
    const bool is_recent = std::chrono::system_clock::now() - parse_time(text_of(dig(report, "Time"))) <
                           std::chrono::seconds(90);
    is_followed |= is_recent && dig(report, "State") == "Following" &&
                   (dig(report, "Service") == "Running" || text_of(dig(report, "Service")).empty());
    if (!arguments.wants_json()) print_report(report);
  }
  if (arguments.wants_json()) print_json(dump(reports));
  if (!is_followed) print_note("afctl: no persistence service is following the IL.");
  return is_followed ? Exit::done : Exit::failed;
}

}  // namespace af::afctl
