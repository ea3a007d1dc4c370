#pragma once

#include "base/loop.hpp"
#include "il/store.hpp"

namespace af::afd {

/// Gives freed memory back to the system, at the start and whenever writes have paused. The allocator
/// would keep it for long.
class MemoryTrimmer {
 public:
  MemoryTrimmer(Loop& loop, const il::Store& store) : loop_(loop), store_(store) { tick(); }

 private:
  void tick();

  Loop& loop_;
  const il::Store& store_;
  Revision seen_ = store_.cursor().revision;
  Handle timer_;
};

}  // namespace af::afd
