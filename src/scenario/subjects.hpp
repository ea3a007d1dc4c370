#pragma once

#include "scenario/stage.hpp"

namespace af::scenario {

/// What a check looks at. Each kind is seen as a JSON value that changes, or as nothing.
struct Subject {
  /// `key`, `topic`, or one of `subject_kinds`.
  std::string kind;
  /// Of the topic, service or whatever it is.
  std::string name;
  std::string key;

  explicit Subject(const Json& written);
  bool is_in_topic() const { return kind == "key" || kind == "topic"; }
  std::string text() const;
};

/// Gets each value in turn, null for nothing; of a log, each line. It may be called from any thread, but
/// not from two at once.
using Observer = std::function<void(const Result<const Json*>&)>;

/// Once the handle has been dropped, the observer is no longer running. What cannot be watched is looked at
/// once more at that moment, if `looks_last` is given and has not been stopped.
[[nodiscard]] Handle observe(const Subject& subject, Player& player, Observer observer,
                             const std::stop_token& looks_last = {});

}  // namespace af::scenario
