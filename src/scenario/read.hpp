#pragma once

#include "scenario/scenario.hpp"

namespace af::scenario {

/// The error's message begins with `FILE:LINE:COLUMN: `. `given` are variables from the command line, as
/// text.
Result<Scenario> read_scenario(const std::string& file, std::string_view bytes,
                               const std::map<std::string, std::string>& given = {});

}  // namespace af::scenario
