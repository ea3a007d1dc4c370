#pragma once

#include <algorithm>

#include "reconcile/view.hpp"

namespace af::reconcile {

/// The back-off of one key. It counts calls since the key last needed none, whether or not they
/// succeeded: a write that the engine takes but does not keep must not be repeated in a loop either.
class Attempts {
 public:
  /// Notes how a write went, and says so in `notes`. `fault` is null on success.
  void note(const swarm::Fault* fault, Instant now, Notes& notes);
  /// Write after write has succeeded, and yet another is needed.
  bool is_futile() const;
  /// The time that must still pass before the next call.
  Duration pause(Instant now) const { return std::max(Duration{}, not_before_ - now); }

 private:
  int failed_ = 0;
  int succeeded_ = 0;
  Instant failing_since_;
  Instant not_before_;
};

}  // namespace af::reconcile
