#pragma once

#include <string>
#include <vector>

#include "af/client.hpp"

// Who may read and write what. Every interface ends here, so they cannot differ.
namespace af::il {

class State;

enum class Role {
  none,
  /// Reads everything, and writes all but the framework's topics.
  backup,
  admin,
  /// A part of the daemon itself. No token gives this.
  system,
};

struct Principal {
  std::string name;
  Role role = Role::none;
  /// Patterns of topics. The store that is given them puts them in lower case.
  std::vector<std::string> read;
  std::vector<std::string> write;
  /// Patterns that hold it to some deployments. With neither, it is not held.
  std::vector<std::string> stacks;
  std::vector<std::string> services;
  /// Topics that it may change and remove whoever created them, if it may write them.
  std::vector<std::string> manage;

  bool is_system() const { return role == Role::system; }
  bool is_admin() const { return role >= Role::admin; }
  bool is_held() const { return role == Role::none && !(stacks.empty() && services.empty()); }
};

/// True if `name` fits `pattern`, in which `*` stands for any text. Letter case counts.
bool matches(std::string_view pattern, std::string_view name);
/// True if a pattern of rights, in lower case, can cover a topic of the framework.
bool reaches_framework(const State& state, const std::string& pattern);
/// True if one of `own` covers all that `pattern` does. All are in lower case.
bool includes(const State& state, const std::vector<std::string>& own, const std::string& pattern);

// `id` is a topic's, whether or not it exists.
bool may_read(const State& state, const Principal& principal, const std::string& id);
bool may_write(const State& state, const Principal& principal, const std::string& id);
/// False if the principal sees all of a topic that it may read.
bool sees_only_part(const State& state, const Principal& principal, const std::string& id);
/// For a topic that it may read. `entry` is null if there is no such key.
bool sees_key(const State& state, const Principal& principal, const std::string& id, const std::string& key,
              const Entry* entry);
bool sees_event(const State& state, const Principal& principal, const std::string& id, const Event& event);

/// `verb` is `read` or `write`.
Error no_right(const Principal& principal, std::string_view verb, std::string_view topic);
/// For a key that `sees_key` hides.
Error not_yours(const Principal& principal, const std::string& topic, const std::string& key);

}  // namespace af::il
