#pragma once

#include <condition_variable>
#include <mutex>

#include "base/loop.hpp"

namespace af::client {

/// Something that a watch changes, and that other threads read and wait for.
struct Changing {
  /// For whoever changes it. Those who wait look again once the lock is released.
  [[nodiscard]] std::unique_lock<std::mutex> change() {
    std::unique_lock lock(mutex);
    ++changes;
    changed.notify_all();
    return lock;
  }

  /// `condition` is asked without the lock.
  Result<> wait_until(const std::function<bool()>& condition, std::chrono::milliseconds patience) {
    const auto deadline =
        std::chrono::steady_clock::now() + std::min<std::chrono::milliseconds>(patience, for_ever);
    std::unique_lock lock(mutex);
    while (true) {
      const std::uint64_t seen = changes;
      lock.unlock();
      if (condition()) return {};
      lock.lock();
      if (!status) return status;
      if (!changed.wait_until(lock, deadline, [&] { return changes != seen; })) {
        return Error{Code::unavailable, "The condition did not come to hold in time."};
      }
    }
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::uint64_t changes = 0;
  /// The error that has ended the watch.
  Result<> status;
};

}  // namespace af::client
