#pragma once

#include <optional>
#include <string>
#include <variant>

#include "reconcile/view.hpp"

namespace af::reconcile {

struct CreateService {
  Json body;
  /// For the log of events, as in the other writes.
  std::string why;
};
struct UpdateService {
  std::string id;
  std::uint64_t version = 0;
  Json body;
  std::string why;
};
struct RemoveService {
  std::string id;
  std::string why = "its key was deleted";
};
/// Finds out whether an update's image can be had, before anything is stopped for it.
struct CheckImage {
  std::string image;
  /// The engine's own node is the only one that could run it.
  bool only_here = false;
};
struct ReadLog {
  swarm::Task task;
};
using Action = std::variant<std::monostate, CreateService, UpdateService, RemoveService, CheckImage, ReadLog>;

struct Decision {
  /// If it differs from the stored one, it must be stored before the action is taken.
  Record record;
  Action action;
  /// None if the key should not be in `AFCurrentStates`.
  std::optional<Status> status;
  /// The service whose tasks are expected to change soon, if any.
  std::string follow;
  /// When time alone could change the decision.
  std::optional<Duration> revisit;
};

/// A pure function: all that is to be done and said about one service.
Decision decide(const View& view);

}  // namespace af::reconcile
