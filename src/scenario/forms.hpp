#pragma once

#include "scenario/grammar.hpp"

namespace af::scenario {

/// Why a value is not of a part's form, or nothing. It is asked again once variables have been replaced.
std::string fault_in(const Part& part, const Json& value);

}  // namespace af::scenario
