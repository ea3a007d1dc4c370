#pragma once

#include <functional>
#include <string>
#include <vector>

#include "il/topic.hpp"

namespace af::il {

class Draft;

struct Principal {
  std::string name;
  /// A part of the daemon itself. No token gives this.
  bool system = false;
};

/// A topic that is always there, and that no client can change or remove.
struct BuiltIn {
  TopicConfig config;
  std::vector<std::string> aliases;
  /// Only a system principal, or a hook, writes it.
  bool read_only = false;
  /// Carries out a client's operation in place of the plain put or erase. A put's value is checked JSON,
  /// and its key may be empty. Returns the key.
  std::function<Result<std::string>(Draft&, const Operation&)> hook;
  /// If the hook turns a put into a change of the same key in another topic, that topic. The put's
  /// outcome is then that key's.
  std::string acts_on;
};

/// How an application plugs into the IL. Hooks are pure: they may run more than once, or in a dry run.
struct Rules {
  std::vector<BuiltIn> topics;
  /// Runs at the end of each transaction in which a hook ran.
  std::function<Result<>(Draft&)> finish;
};

}  // namespace af::il
