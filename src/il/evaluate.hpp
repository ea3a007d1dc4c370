#pragma once

#include "il/draft.hpp"

namespace af::il {

struct Bounds {
  std::size_t value_bytes = limit::value_bytes;
  /// The `weight_of` all entries.
  std::size_t data_bytes = std::size_t{4} << 30;
};

/// The checks that need no state: sizes, keys, and that each value is JSON unless it names a type.
Result<> check_shape(const Transaction& transaction, std::size_t value_bytes);

/// Carries out a well-shaped transaction in the draft's open one. After an error the caller abandons
/// that. The cursor's epoch is left for the caller, and so is its revision unless this is a repeat.
Result<Commit> evaluate(Draft& draft, const Transaction& transaction, const Bounds& bounds, Revision booted);

}  // namespace af::il
