#pragma once

#include <chrono>
#include <functional>

#include "af/client.hpp"

namespace af {

using Duration = std::chrono::nanoseconds;
/// A reading of the monotonic clock. It means nothing to another process.
using Instant = std::chrono::steady_clock::time_point;

/// Longer waits are cut to this, which is far beyond any real one and far from overflowing the clock.
inline constexpr std::chrono::hours for_ever{24 * 365};

/// The clock and the executor. Everything but the adapters gets time from here, so tests can step it.
class Loop {
 public:
  virtual ~Loop() = default;

  virtual Time now() const = 0;
  virtual Instant instant() const = 0;
  /// Runs `work` on the loop after what is already due. The only member that other threads may call.
  virtual void post(std::function<void()> work) = 0;
  /// Runs `work` once after `delay`, unless the handle was dropped.
  [[nodiscard]] virtual Handle after(Duration delay, std::function<void()> work) = 0;
};

/// Lets an object hand out callbacks that do nothing once it is gone.
class Lifetime {
 public:
  Lifetime() = default;
  Lifetime(const Lifetime&) = delete;
  Lifetime& operator=(const Lifetime&) = delete;

  template <class Callback>
  auto guard(Callback callback) const {
    return [alive = std::weak_ptr(token_), callback = std::move(callback)](auto&&... arguments) mutable {
      if (!alive.expired()) callback(std::forward<decltype(arguments)>(arguments)...);
    };
  }

 private:
  std::shared_ptr<bool> token_ = std::make_shared<bool>();
};

/// A handle that runs `release` when its last copy is dropped.
inline Handle on_release(std::function<void()> release) {
  static char token = 0;
  return {&token, [release = std::move(release)](void*) { release(); }};
}

/// Calls `then` once every copy of the handle was dropped, to join calls that run side by side.
/// Unlike `on_release`, it does so from the loop, never from a destructor.
inline Handle when_all(Loop& loop, std::function<void()> then) {
  return on_release([&loop, then = std::move(then)] { loop.post(then); });
}

}  // namespace af
