#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "scenario/timing.hpp"

namespace af::scenario {

/// Thrown out of a wait once the run is over.
struct Ended {};

/// A value that threads share, and can wait on.
template <class T>
class Monitor {
 public:
  template <class Use>
  auto change(Use use) {
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
    return use(value_);
  }

  template <class Use>
  auto read(Use use) const {
    const std::lock_guard lock(mutex_);
    return use(std::as_const(value_));
  }

  /// Returns false at the time-out. `holds` may change the value when it returns true.
  template <class Holds>
  bool await(const std::stop_token& stop, Duration patience, Holds holds) {
    std::unique_lock lock(mutex_);
    const bool has_held =
        changed_.wait_until(lock, stop, right_now() + patience, [&] { return holds(value_); });
    if (!has_held && stop.stop_requested()) throw Ended{};
    return has_held;
  }

 private:
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  T value_{};
};

/// Returns false if it was stopped.
inline bool pause_for(const std::stop_token& stop, Duration period) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, period, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace af::scenario
