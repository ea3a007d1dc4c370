#pragma once

#include <map>
#include <optional>

#include "af/il.hpp"

namespace af {

/// The state of a sandbox, its basis included, which a watch keeps current. It changes by whole steps, among
/// the callbacks of its `Il`. docs/sandboxes.md is the manual.
class AF_PUBLIC SandboxView {
 public:
  /// An empty `sandbox`, or the root's name, means the root. Waits for the first state, so it is not for
  /// callbacks.
  static Result<SandboxView> open(const Il& il, const std::string& root, const std::string& sandbox = {});

  /// The value as JSON. A numeric attribute is given by its digits.
  std::optional<std::string> get(const std::string& object, const std::string& attribute) const;

  struct State {
    /// What a request that builds on this state gives as `nextChangeSetId`.
    std::uint64_t next_change_set_id = 0;
    /// Attributes by object.
    std::map<std::string, std::map<std::string, std::string>> objects;
  };
  State state() const;
  std::uint64_t next_change_set_id() const;

  struct Change {
    /// `set`, `create` or `delete`.
    std::string op;
    std::string object;
    std::string attribute;
    /// Of a `set`, as JSON; `before` is empty if the basis has no such value.
    std::string before;
    std::string after;
  };
  /// What accepting it would do to its basis.
  std::vector<Change> changes() const;

  /// As those of `View`. The error is `not_found` once the sandbox has been removed.
  Result<> wait_until(const std::function<bool()>& condition, std::chrono::milliseconds patience) const;
  Result<> status() const;

 private:
  class Copy;
  std::shared_ptr<Copy> copy_;
};

}  // namespace af
