#include "reconcile/status.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace af::reconcile {
namespace {

constexpr std::array<std::string_view, 15> status_names = {
    "Accepted", "Waiting", "Pending",    "Starting", "Updating", "Running",  "Completed", "Stopped",
    "Degraded", "Failed",  "RolledBack", "Paused",   "Removing", "Orphaned", "Unknown"};

std::string instance_text(const Instance& each) {
  return fmt::format(R"({{"Id":{},"Slot":{},"Node":{},"State":"{}","Since":"{}","Ports":{}}})",
                     json_string(each.id), each.slot, json_string(each.node), each.state, each.since,
                     dump(each.ports));
}

}  // namespace

std::string_view name_of(State state) {
  return status_names.at(static_cast<std::size_t>(state));
}

void to_json(Json& out, const Failure& failure) {
  out = {{"Id", failure.id},
         {"Slot", failure.slot},
         {"Node", failure.node},
         {"Time", failure.time},
         {"Reason", failure.reason},
         {"Message", failure.message},
         {"ExitCode", failure.exit_code}};
}

void from_json(const Json& in, Failure& failure) {
  failure = {text_of(dig(in, "Id")),         integer_of(dig(in, "Slot")), text_of(dig(in, "Node")),
             text_of(dig(in, "Time")),       text_of(dig(in, "Reason")),  text_of(dig(in, "Message")),
             integer_of(dig(in, "ExitCode"))};
}

// Written by hand to keep the fields in the order in which people read them.
std::string to_text(const Status& status) {
  std::vector<std::string> instances;
  instances.reserve(status.instances.size());
  for (const Instance& instance : status.instances) instances.push_back(instance_text(instance));
  return fmt::format(
      R"({{"Name":{},"Stack":{},"Revision":{},"RunningRevision":{},"State":"{}","Stable":{},"Reason":"{}","Message":{},)"
      R"("Replicas":{{"Desired":{},"Running":{},"Updated":{},"Completed":{}}},"Restarts":{},"Failures":{},)"
      R"("Warnings":{},"Instances":[{}],"Logs":{}{}}})",
      json_string(status.name), json_string(status.stack), status.revision, status.running_revision,
      name_of(status.state), status.stable, status.reason, json_string(status.message), status.desired,
      status.running, status.updated, status.completed, status.restarts, dump(status.failures),
      dump(status.warnings), join(instances, ","), dump(status.logs),
      status.test.empty() ? "" : R"(,"Test":{"Verdict":")" + status.test + "\"}");
}

Status parse_status(std::string_view text) {
  const Json in = json_of(text);
  const Json& replicas = dig(in, "Replicas");
  const auto* state = std::ranges::find(status_names, text_of(dig(in, "State")));
  Status status{
      .name = text_of(dig(in, "Name")),
      .stack = text_of(dig(in, "Stack")),
      .revision = static_cast<Revision>(integer_of(dig(in, "Revision"))),
      .running_revision = static_cast<Revision>(integer_of(dig(in, "RunningRevision"))),
      .state =
          state == status_names.end() ? State::unknown : static_cast<State>(state - status_names.begin()),
      .stable = dig(in, "Stable") == true,
      .reason = text_of(dig(in, "Reason")),
      .message = text_of(dig(in, "Message")),
      .desired = integer_of(dig(replicas, "Desired")),
      .running = integer_of(dig(replicas, "Running")),
      .updated = integer_of(dig(replicas, "Updated")),
      .completed = integer_of(dig(replicas, "Completed")),
      .restarts = integer_of(dig(in, "Restarts")),
      .warnings = texts_of(dig(in, "Warnings")),
      .logs = texts_of(dig(in, "Logs")),
      .test = text_of(dig(in, "Test", "Verdict")),
  };
  for (const Json& failure : dig(in, "Failures")) status.failures.push_back(failure.get<Failure>());
  for (const Json& each : dig(in, "Instances")) {
    status.instances.push_back({text_of(dig(each, "Id")), integer_of(dig(each, "Slot")),
                                text_of(dig(each, "Node")), text_of(dig(each, "State")),
                                text_of(dig(each, "Since")), dig(each, "Ports")});
  }
  return status;
}

}  // namespace af::reconcile
