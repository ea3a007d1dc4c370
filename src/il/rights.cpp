#include "il/rights.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"
#include "il/state.hpp"

namespace af::il {
namespace {

bool spells_prefix(std::string_view pattern) {
  return pattern.starts_with("af") || pattern.starts_with("internal");
}

bool is_covered(const State& state, const std::vector<std::string>& patterns, const std::string& id) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return matches(pattern, id) && (spells_prefix(pattern) || state.built_in(id) == nullptr);
  });
}

bool is_list(const std::string& id) {
  return id == topics_id || id == types_id;
}

}  // namespace

bool matches(std::string_view pattern, std::string_view name) {
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == name;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  name.remove_prefix(star);
  pattern.remove_prefix(star + 1);
  // Taking the earliest place for each inner piece leaves the most room for the rest.
  for (std::size_t next = 0; (next = pattern.find('*')) != std::string_view::npos;) {
    const std::size_t found = name.find(pattern.substr(0, next));
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + next);
    pattern.remove_prefix(next + 1);
  }
  return name.ends_with(pattern);
}

bool reaches_framework(const State& state, const std::string& pattern) {
  return spells_prefix(pattern) && std::ranges::any_of(state.rules().topics, [&](const BuiltIn& topic) {
           return matches(state.id_of(pattern), lower(topic.config.name));
         });
}

bool includes(const State& state, const std::vector<std::string>& own, const std::string& pattern) {
  // Taken as a name, a pattern's stars fit only stars.
  return std::ranges::any_of(own, [&](const std::string& each) {
    return matches(each, state.id_of(pattern)) && (spells_prefix(each) || !reaches_framework(state, pattern));
  });
}

bool may_read(const State& state, const Principal& principal, const std::string& id) {
  return principal.role != Role::none || is_list(id) || is_covered(state, principal.read, id);
}

bool may_write(const State& state, const Principal& principal, const std::string& id) {
  if (principal.is_admin()) return true;
  const BuiltIn* built_in = state.built_in(id);
  if (built_in == nullptr) return principal.role == Role::backup || is_covered(state, principal.write, id);
  if (built_in->config.name == backups_topic) return principal.role == Role::backup;
  // These two judge each key.
  if (is_list(id)) return true;
  return !built_in->admin_only && is_covered(state, principal.write, lower(state.target_of(id)));
}

bool sees_only_part(const State& state, const Principal& principal, const std::string& id) {
  return principal.role == Role::none &&
         (is_list(id) || (principal.is_held() && state.built_in(id) != nullptr));
}

bool sees_key(const State& state, const Principal& principal, const std::string& id, const std::string& key,
              const Entry* entry) {
  if (!sees_only_part(state, principal, id)) return true;
  if (id == topics_id) return is_covered(state, principal.read, state.id_of(key));
  if (id == types_id) {
    const auto uses_it = [&](const auto& named) {
      return named.second.config.type_file == key && may_read(state, principal, named.first);
    };
    return entry == nullptr || is_covered(state, principal.read, id) || entry->writer == principal.name ||
           std::ranges::any_of(state.topics(), uses_it);
  }
  const BuiltIn& built_in = *state.built_in(id);
  return built_in.shows && built_in.shows(state, principal, key, entry);
}

bool sees_event(const State& state, const Principal& principal, const std::string& id, const Event& event) {
  if (principal.role != Role::none) return true;
  if (may_read(state, principal, id)) {
    return sees_key(state, principal, id, event.entry->key, event.entry.get());
  }
  return (event.requester == principal.name || event.kind == Event::Kind::drop) &&
         may_write(state, principal, id);
}

Error no_right(const Principal& principal, std::string_view verb, std::string_view topic) {
  const std::string remedy =
      principal.name.starts_with("service:")
          ? fmt::format("Add it to Topics.{} in the service's spec.", verb == "read" ? "Read" : "Write")
          : fmt::format("An admin can create a token with --{} for it.", verb);
  return {Code::forbidden,
          fmt::format("{} may not {} the topic {}. {}", principal.name, verb, quote(topic), remedy)};
}

Error not_yours(const Principal& principal, const std::string& topic, const std::string& key) {
  return {Code::forbidden,
          fmt::format("{} has no right to the key {} of {}.", principal.name, quote(key), topic), "", key};
}

}  // namespace af::il
