#pragma once

#include "scenario/grammar.hpp"
#include "scenario/scenario.hpp"

namespace af::scenario {

/// The error's message begins with `FILE:LINE:COLUMN: `. `given` are variables from the command line, as
/// text.
Result<Scenario> read_scenario(const std::string& file, std::string_view bytes,
                               const std::map<std::string, std::string>& given = {});

/// Why a value is not of a part's form, or nothing. It is asked again once variables have been replaced.
std::string fault_in(const Part& part, const Json& value);

}  // namespace af::scenario
