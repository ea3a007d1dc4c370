#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "reconcile/status.hpp"

// When a wait is over. `?wait=`, `/_/apply` and `afctl` all ask here, so they cannot disagree.
namespace af::reconcile {

enum class Until { running, stable, gone };
Result<Until> parse_until(std::string_view word);

struct Goal {
  Until until = Until::stable;
  /// The revision that is waited for; 0 for whichever is the present one.
  Revision revision = 0;
};

enum class Outcome { open, reached, failed, superseded, unknown_name };
/// `status` is none if the key is not in `AFCurrentStates`.
Outcome outcome_of(const Goal& goal, const std::optional<Status>& status);

/// A wait for several services. It ends when all have reached their goals at once, or one no longer can.
class Wait {
 public:
  explicit Wait(std::map<std::string, Goal> goals);

  bool concerns(const std::string& name) const { return goals_.contains(name); }
  /// Takes a value of `AFCurrentStates`, or an empty one for a key that went.
  void note(const std::string& name, std::string_view value);
  /// Ask only between transactions, and only after the snapshot.
  Outcome outcome() const;
  /// Those that ended the wait without success; else those that it is still open for.
  const std::set<std::string>& culprits() const { return lost_.empty() ? open_ : lost_; }
  /// Where a service stands, as one line.
  std::string describe(const std::string& name) const;
  const std::optional<Status>& status(const std::string& name) const { return states_.at(name); }
  /// The states that exist, as a JSON array.
  std::string states_text() const;
  const std::map<std::string, Goal>& goals() const { return goals_; }

 private:
  std::map<std::string, Goal> goals_;
  std::map<std::string, std::optional<Status>> states_;
  std::set<std::string> open_;
  std::set<std::string> lost_;
};

/// Such as `Degraded 2/3 (NodeDown)`.
std::string summary_of(const Status& status);

}  // namespace af::reconcile
