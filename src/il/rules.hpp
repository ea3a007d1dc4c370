#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "il/rights.hpp"
#include "il/topic.hpp"

namespace af::il {

class Draft;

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
  /// outcome is then that key's, and so is the right that it needs.
  std::string acts_on;
  /// It holds rights: no pattern gives the right to write it, and its changes are audited.
  bool admin_only = false;
  /// Whether a principal that is held to some deployments sees a key; without this it sees none. `entry` is
  /// null if there is no such key.
  std::function<bool(const State&, const Principal&, const std::string& key, const Entry* entry)> shows;
  /// What a new IL has in it.
  std::map<std::string, std::string> seed;
};

/// How an application plugs into the IL. Hooks are pure: they may run more than once, or in a dry run.
struct Rules {
  std::vector<BuiltIn> topics;
  /// Runs at the end of each transaction in which a hook ran.
  std::function<Result<>(Draft&)> finish;
};

}  // namespace af::il
