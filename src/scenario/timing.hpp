#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "base/loop.hpp"

namespace af::scenario {

inline Instant right_now() {
  return std::chrono::steady_clock::now();
}

inline Time time_of_day() {
  return std::chrono::floor<Time::duration>(std::chrono::system_clock::now());
}

/// Durations, for their percentiles. Beyond a million it keeps an even sample; count and most stay exact.
class Samples {
 public:
  void add(Duration sample) {
    constexpr std::size_t most_kept = 1'000'000;
    most_ = std::max(most_, sample);
    if (++count_ <= most_kept) return kept_.push_back(sample);
    if (const std::size_t place = random_() % count_; place < most_kept) kept_[place] = sample;
  }

  std::size_t count() const { return count_; }
  /// By nearest rank, so it is a duration that occurred; 0 if none did.
  Duration percentile(double percent) {
    if (percent >= 100 || kept_.empty()) return most_;
    const auto rank =
        static_cast<std::ptrdiff_t>(std::ceil(percent * static_cast<double>(kept_.size()) / 100));
    const auto place = kept_.begin() + std::max<std::ptrdiff_t>(rank, 1) - 1;
    std::ranges::nth_element(kept_, place);
    return *place;
  }

 private:
  std::vector<Duration> kept_;
  std::size_t count_ = 0;
  Duration most_{};
  std::minstd_rand random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): any even sequence will do
};

inline double in_milliseconds(Duration duration) {
  return std::chrono::duration<double, std::milli>(duration).count();
}

}  // namespace af::scenario
