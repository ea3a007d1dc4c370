#pragma once

#include <algorithm>
#include <chrono>
#include <iostream>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace af::load {

using Clock = std::chrono::steady_clock;

/// Counts the answers of one run, and how long each took.
class Tally {
 public:
  explicit Tally(double seconds) : seconds_(seconds) {}

  /// Returns false once the time is up.
  bool add(Clock::time_point sent, bool succeeded) {
    last_ = Clock::now();
    waits_.push_back(last_ - sent);
    errors_ += succeeded ? 0 : 1;
    return last_ - start_ < seconds_;
  }

  /// As one line of JSON.
  void print() {
    std::ranges::sort(waits_);
    const auto milliseconds = [&](std::size_t percent) {
      return std::chrono::duration<double, std::milli>(waits_.at(waits_.size() * percent / 100)).count();
    };
    std::cout << "{\"per_second\":"
              << static_cast<double>(waits_.size()) / std::chrono::duration<double>(last_ - start_).count()
              << ",\"answers\":" << waits_.size() << ",\"errors\":" << errors_
              << ",\"p50_ms\":" << milliseconds(50) << ",\"p99_ms\":" << milliseconds(99) << "}\n";
  }

 private:
  std::chrono::duration<double> seconds_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_;
  std::vector<Clock::duration> waits_;
  std::size_t errors_ = 0;
};

/// `put|get PLACE IN_FLIGHT SECONDS KEYS VALUE_BYTES`, on the keys from key00000 on, which must exist for a
/// get.
struct Work {
  explicit Work(const std::vector<std::string>& words)
      : writes(words.at(1) == "put"),
        place(words.at(2)),
        lanes(std::stoul(words.at(3))),
        seconds(std::stod(words.at(4))),
        keys(std::stoul(words.at(5))),
        value('"' + std::string(std::stoul(words.at(6)) - 2, 'x') + '"') {}

  std::string next_key() {
    const std::string number = std::to_string(random() % keys);
    return "key" + std::string(5 - std::min<std::size_t>(5, number.size()), '0') + number;
  }

  /// It names its key, so that a reader can check it, and differs from the last, so that no store can skip
  /// it.
  const std::string& next_value(const std::string& key) {
    const std::string head = key + std::to_string(random());
    return value.replace(1, head.size(), head);
  }

  bool is_value_of(std::string_view key, std::string_view found) const {
    return found.size() == value.size() && found.substr(1).starts_with(key);
  }

  bool writes;
  std::string place;
  std::size_t lanes;
  double seconds;
  std::size_t keys;
  std::string value;
  std::minstd_rand random{1};
};

inline void require(bool holds, const char* problem) {
  if (!holds) throw std::runtime_error(problem);
}

}  // namespace af::load
