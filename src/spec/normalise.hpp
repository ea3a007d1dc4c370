#pragma once

#include <string>
#include <vector>

#include "af/result.hpp"
#include "spec/field.hpp"

// The normal form spells each meaning one way: standard letter case, plain numbers, no empty or implied
// values, unordered lists sorted. Two specs mean the same exactly if their normal forms are equal.
namespace af::spec {

/// The normal form of what a user wrote, or its first fault with the pointer into `written`.
Result<Json> normalise(const Field& schema, const Json& written, std::vector<std::string>& warnings);

/// The normal form of what the engine holds. It corrects nothing, and drops what the schema lacks.
Json normalise_observed(const Field& schema, const Json& observed);

/// A field of a normal form that an engine of this API version would drop, with the version that it
/// needs; or nothing.
std::string unsupported_field(const Field& schema, const Json& normal, int api);

}  // namespace af::spec
