#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"

// A matcher is a value that may leave out members of objects, and may have operators: members that begin
// with `$`.
namespace af::scenario {

struct Mismatch {
  /// Into the value that was seen.
  std::string pointer;
  std::string expected;
  std::string actual;
};

/// `actual` is null if there is nothing. Throws an `Error` for an operator that is wrongly used.
std::optional<Mismatch> mismatch(const Json& matcher, const Json* actual);

/// Throws an `Error`, with its pointer, for the first operator that does not exist or is wrongly used.
/// Operands that are variables pass.
void check_matcher(const Json& matcher, const std::string& pointer = {});

/// As JSON, cut if it is long; `nothing` for null.
std::string brief(const Json* value);

}  // namespace af::scenario
