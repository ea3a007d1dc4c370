#pragma once

#include <functional>
#include <map>

#include "base/loop.hpp"

namespace af::test {

/// A loop whose time passes only when told to, on one thread.
class ManualLoop final : public Loop {
 public:
  Time now() const override {
    return Time(std::chrono::hours(24 * 20'000)) + std::chrono::floor<Time::duration>(elapsed_);
  }
  Instant instant() const override { return Instant(std::chrono::hours(1)) + elapsed_; }
  void post(std::function<void()> work) override { due_.emplace(elapsed_, std::move(work)); }

  Handle after(Duration delay, std::function<void()> work) override {
    auto held = std::make_shared<std::function<void()>>(std::move(work));
    due_.emplace(elapsed_ + std::min<Duration>(delay, for_ever), [weak = std::weak_ptr(held)] {
      if (const auto alive = weak.lock()) std::exchange(*alive, {})();
    });
    return held;
  }

  /// Like `after`, but it cannot be cancelled.
  void later(Duration delay, std::function<void()> work) { due_.emplace(elapsed_ + delay, std::move(work)); }

  /// Runs all that is due within `span`.
  void run_for(Duration span = {}) {
    const Duration end = elapsed_ + span;
    while (!due_.empty() && due_.begin()->first <= end) {
      auto next = due_.extract(due_.begin());
      elapsed_ = next.key();
      next.mapped()();
    }
    elapsed_ = end;
  }

 private:
  Duration elapsed_{};
  std::multimap<Duration, std::function<void()>> due_;
};

}  // namespace af::test
