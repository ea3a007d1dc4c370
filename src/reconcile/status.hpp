#pragma once

#include <string>
#include <vector>

#include "af/client.hpp"
#include "base/json.hpp"

// The value of `AFCurrentStates`. docs/states.md explains each state and reason.
namespace af::reconcile {

enum class State {
  accepted,
  waiting,
  pending,
  starting,
  updating,
  running,
  completed,
  stopped,
  degraded,
  failed,
  rolled_back,
  paused,
  removing,
  orphaned,
  unknown,
};
std::string_view name_of(State state);

struct Instance {
  std::string id;
  std::int64_t slot = 0;
  std::string node;
  std::string state;
  std::string since;
  Json ports = Json::array();
  bool operator==(const Instance&) const = default;
};

/// An instance that ended without being asked to.
struct Failure {
  std::string id;
  std::int64_t slot = 0;
  std::string node;
  std::string time;
  std::string reason;
  std::string message;
  std::int64_t exit_code = 0;
  bool operator==(const Failure&) const = default;
};
void to_json(Json& out, const Failure& failure);
void from_json(const Json& in, Failure& failure);

struct Status {
  std::string name;
  std::string stack;
  Revision revision = 0;
  Revision running_revision = 0;
  State state = State::accepted;
  bool stable = false;
  std::string reason;
  std::string message;
  std::int64_t desired = 0;
  std::int64_t running = 0;
  std::int64_t updated = 0;
  std::int64_t completed = 0;
  std::int64_t restarts = 0;
  std::vector<Failure> failures;
  std::vector<std::string> warnings;
  std::vector<Instance> instances;
  std::vector<std::string> logs;
  /// Of the installation test: `RUNNING`, `PASS` or `FAIL`; else empty.
  std::string test;

  bool operator==(const Status&) const = default;
  bool is_success() const {
    return state == State::running || state == State::completed || state == State::stopped;
  }
  bool is_failure() const { return state == State::failed || state == State::rolled_back; }
};

std::string to_text(const Status& status);
Status parse_status(std::string_view text);

}  // namespace af::reconcile
