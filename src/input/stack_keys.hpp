#pragma once

#include <span>
#include <string_view>

// The keys of a stack file. Checking, merging and translating all follow from these tables.
namespace af::input {

/// What may be written under a key. Each has one long form, named after the colon.
enum class Shape {
  text,
  flag,         ///< `true` or `false`.
  cpus,         ///< A fraction of CPUs: nano-CPUs.
  file_mode,    ///< As text.
  texts,        ///< One text or a list: a list.
  command,      ///< A command line or its words: the words.
  test,         ///< A shell command or a list: the list.
  hosts,        ///< `host:address` in a list or a map: a list of `address host`.
  pairs,        ///< A list of `name=value` or a map: a map.
  environment,  ///< The same, but a name without a value is null.
  external,     ///< A flag, or the object `members`.
  object,       ///< Of `members`.
  objects,      ///< A list of those.
  ports,        ///< `objects` with a short syntax, each keyed by what makes it the same in a later file.
  mounts,
  references,
  named,    ///< A list of names, or a map from names to objects: the map.
  ulimits,  ///< `named`, where a number is both limits.
  ignored,
  unsupported,  ///< Left out with a warning.
  refused,      ///< Leaving it out would change what runs.
};

struct Key {
  std::string_view name;
  /// The dotted path in the spec to which the value is copied. An object without one adds its members to
  /// its parent; any other value without one is translated by code.
  std::string_view to;
  Shape shape = Shape::text;
  std::span<const Key> members;
  /// What to write in place of an unsupported or refused key.
  std::string_view advice;

  /// Null if there is none.
  const Key* member(std::string_view written) const;
};

/// The whole file.
const Key& stack_keys();

}  // namespace af::input
