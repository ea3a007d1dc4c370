#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "base/json.hpp"

namespace af::spec {

/// Thrown by a field's rule, and caught by `normalise`, which knows where the field was written.
struct Fault {
  std::string message;
};

/// One node of a schema. Checking, normalising, reading YAML and the JSON Schema all follow from it.
struct Field {
  enum class Kind {
    text,
    boolean,
    integer,
    number,
    duration,  ///< Nanoseconds, or text such as `10s`.
    size,      ///< Bytes, or text such as `512M`.
    choice,
    object,
    list,         ///< Of `members[0]`.
    map,          ///< From text to text.
    environment,  ///< A list of `NAME=value`, or a map.
    ignored,      ///< Anything; read-only output of the engine.
  };
  /// Checks and corrects a normalised value that a user wrote. It may throw `Fault`.
  using Rule = void (*)(Json& value, std::vector<std::string>& warnings);
  /// Brings a value into its one spelling, whether a user or the engine wrote it.
  using Spelling = void (*)(Json& value);

  std::string name;
  Kind kind = Kind::text;
  std::string help;
  std::vector<Field> members;
  std::vector<std::string> choices;
  std::int64_t least = 0;
  std::int64_t most = std::numeric_limits<std::int64_t>::max();
  /// The value that means the same as none, and so is left out of the normal form.
  Json implied;
  /// Zero, false or empty differs from none.
  bool keeps_zero = false;
  bool required = false;
  /// The order of the list has no meaning, so the normal form is sorted.
  bool unordered = false;
  /// The member that a bare string stands for.
  std::string shorthand;
  /// The minor version of the Engine API that introduced it. Older engines drop it silently.
  int since_api = 0;
  Rule rule = nullptr;
  Spelling spelling = nullptr;

  /// In any letter case; null if there is none.
  const Field* member(std::string_view written) const;

  Field about(std::string text) &&;
  Field between(std::int64_t low, std::int64_t high) &&;
  Field implying(Json value) &&;
  Field keeping_zero() &&;
  Field needed() &&;
  Field sorted() &&;
  Field or_just(std::string member_name) &&;
  Field since(int api) &&;
  Field checked(Rule check) &&;
  Field spelt(Spelling respell) &&;
};

/// Words for writing schemas.
namespace fields {
Field text(std::string name = {});
Field boolean(std::string name);
Field integer(std::string name);
Field number(std::string name);
Field duration(std::string name);
Field size(std::string name);
Field choice(std::string name, std::vector<std::string> choices);
Field object(std::string name, std::vector<Field> members);
Field list(std::string name, Field element);
Field texts(std::string name);
Field map(std::string name);
Field environment(std::string name);
Field ignored(std::string name);
}  // namespace fields

}  // namespace af::spec
