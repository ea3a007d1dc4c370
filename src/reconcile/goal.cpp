#include "reconcile/goal.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace af::reconcile {

Result<Until> parse_until(std::string_view word) {
  if (equal_ignoring_case(word, "running")) return Until::running;
  if (equal_ignoring_case(word, "stable")) return Until::stable;
  if (equal_ignoring_case(word, "gone")) return Until::gone;
  return Error{Code::invalid, "One can wait for running, stable or gone, not for " + quote(word) + "."};
}

Outcome outcome_of(const Goal& goal, const std::optional<Status>& status) {
  if (!status) return goal.until == Until::gone ? Outcome::reached : Outcome::unknown_name;
  const bool is_later = goal.revision != 0 && status->revision > goal.revision;
  if (goal.until == Until::gone) {
    return is_later && status->state != State::removing ? Outcome::superseded : Outcome::open;
  }
  if (is_later) return Outcome::superseded;
  if (status->revision < goal.revision) return Outcome::open;
  if (status->is_failure()) return Outcome::failed;
  return status->is_success() && (status->stable || goal.until == Until::running) ? Outcome::reached
                                                                                  : Outcome::open;
}

Wait::Wait(std::map<std::string, Goal> goals) : goals_(std::move(goals)) {
  for (const auto& [name, goal] : goals_) note(name, {});
}

void Wait::note(const std::string& name, std::string_view value) {
  const std::optional<Status>& status = states_[name] =
      value.empty() ? std::nullopt : std::optional(parse_status(value));
  open_.erase(name);
  lost_.erase(name);
  const Outcome outcome = outcome_of(goals_.at(name), status);
  if (outcome != Outcome::reached) (outcome == Outcome::open ? open_ : lost_).insert(name);
}

Outcome Wait::outcome() const {
  if (!lost_.empty()) return outcome_of(goals_.at(*lost_.begin()), status(*lost_.begin()));
  return open_.empty() ? Outcome::reached : Outcome::open;
}

std::string Wait::describe(const std::string& name) const {
  const std::optional<Status>& state = status(name);
  const Goal& goal = goals_.at(name);
  if (!state) return name + (goal.until == Until::gone ? ": gone" : ": there is no such service");
  if (outcome_of(goal, state) == Outcome::superseded) {
    return fmt::format("{}: revision {} was superseded by revision {}", name, goal.revision, state->revision);
  }
  return name + ": " + summary_of(*state) + (state->message.empty() ? "" : ": " + state->message);
}

std::string Wait::states_text() const {
  std::vector<std::string> texts;
  for (const auto& [name, state] : states_) {
    if (state) texts.push_back(to_text(*state));
  }
  return "[" + join(texts, ",") + "]";
}

std::string summary_of(const Status& status) {
  std::string text(name_of(status.state));
  if (status.state != State::accepted && status.state != State::removing && status.state != State::unknown) {
    text += fmt::format(" {}/{}", status.running + status.completed, status.desired);
  }
  if (status.state == State::updating && status.reason.empty()) {
    text += fmt::format(", {} updated", status.updated);
  }
  if (status.state == State::running && status.stable) text += ", stable";
  return status.reason.empty() ? text : text + " (" + status.reason + ")";
}

}  // namespace af::reconcile
