#pragma once

#include <functional>
#include <string>

#include "base/json.hpp"

namespace af::scenario {

bool is_variable_name(std::string_view name);

/// Gives a variable's value, or throws.
using Lookup = std::function<Json(const std::string& name)>;

/// Replaces `$name` and `${name}` in all texts but keys, and `$$` by `$`. A text that is one variable and
/// nothing else becomes its value, whatever its type.
Json substitute(const Json& value, const Lookup& lookup);

/// A string as it is, and any other value as JSON.
std::string as_text(const Json& value);

}  // namespace af::scenario
