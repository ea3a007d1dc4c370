#pragma once

#include <string>

#include "af/result.hpp"
#include "spec/field.hpp"

namespace af::input {

/// The normal form of one YAML or JSON file; an empty file is an empty object. A fault in the file begins
/// with `FILE:LINE:COLUMN: `. A file that does not exist is `Code::not_found`.
Result<Json> read_settings(const std::string& path, const spec::Field& schema);

}  // namespace af::input
