#pragma once

#include "il/draft.hpp"

namespace af::il {

/// The checks that need no state: sizes, keys, and that each value is JSON.
Result<> check_shape(const Transaction& transaction);

/// Carries out a well-shaped transaction in the draft's open one. After an error the caller abandons
/// that. The cursor's epoch is left for the caller, and so is its revision unless this is a repeat.
Result<Commit> evaluate(Draft& draft, const Transaction& transaction);

}  // namespace af::il
