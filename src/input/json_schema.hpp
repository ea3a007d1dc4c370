#pragma once

#include "base/json.hpp"

namespace af::input {

/// The JSON Schema (draft-07) of a spec file, for editors: one document of any kind, or an array of them.
/// It knows names in their standard letter case, types and ranges, but not the rules of spec/rules.hpp.
Json json_schema();

}  // namespace af::input
