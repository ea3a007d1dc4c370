#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"

// The steps and their options, as one table. The reader and the JSON Schema follow from it.
namespace af::scenario {

enum class Form {
  text,
  flag,
  count,
  duration,
  rounds,    ///< A count or a duration.
  value,     ///< Any JSON.
  matcher,   ///< See match.hpp.
  names,     ///< A map from variables to values.
  captures,  ///< A map from variables to JSON pointers.
  words,     ///< A list of texts.
  texts,     ///< A map of texts.
  subject,   ///< `TOPIC[/KEY]`, or a map with one of `subject_kinds`.
  bounds,
  steps,
  actors,  ///< A map from names to steps.
};

struct Part {
  std::string name;
  Form form = Form::text;
  std::string help;
  bool is_required = false;
  std::vector<std::string> choices;
};

struct Verb {
  /// The first is the verb itself.
  std::vector<Part> parts;
  /// It changes what other actors can see, so `interleave` tries it in each order.
  bool interacts = false;

  const std::string& name() const { return parts[0].name; }
  /// Also among those that every step takes; null if there is none.
  const Part* part(const std::string& wanted) const;
  std::vector<Part> all_parts() const;
};

const std::vector<Verb>& verbs();
const Verb* find_verb(const std::string& name);

inline const std::vector<std::string> subject_kinds = {"service", "log",     "http",
                                                       "file",    "process", "variable"};
/// All but the last are the most that a round may take; that one is the least rounds a second.
inline const std::vector<std::string> bound_names = {"p50", "p90", "p99", "max", "rate"};
inline constexpr std::size_t most_actors = 1000;

/// Draft-07, for editors.
Json json_schema();

}  // namespace af::scenario
