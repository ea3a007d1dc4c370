#pragma once

#include <atomic>
#include <charconv>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "load.hpp"

namespace af::load {

/// One writer and its watchers: `PLACE WATCHERS CONNECTIONS IN_FLIGHT PER_SECOND SECONDS VALUE_BYTES`, where
/// 0 a second means no limit. A write is in flight, and is timed, until the last watcher has it.
class Audience {
 public:
  explicit Audience(const std::vector<std::string>& words)
      : place(words.at(1)),
        watchers(std::stoul(words.at(2))),
        connections(std::stoul(words.at(3))),
        lanes_(std::stoul(words.at(4))),
        per_second_(std::stod(words.at(5))),
        seconds_(std::stod(words.at(6))),
        value_bytes_(std::stoul(words.at(7))),
        sums_(watchers) {}

  /// Finds the values in bytes of any protocol, and gives how many of the bytes it is done with. One thread
  /// at a time may call it for a watcher.
  std::size_t hear(std::size_t watcher, std::string_view bytes) {
    std::size_t done = 0;
    for (std::size_t at = 0; (at = bytes.find(mark, done)) != std::string_view::npos;
         done = at + value_bytes_ - 1) {
      if (bytes.size() - at < value_bytes_ - 1) return at;
      std::size_t number = 0;
      std::from_chars(bytes.data() + at + mark.size(), bytes.data() + bytes.size(), number);
      sums_.at(watcher) += number;
      Write& write = writes_[number % writes_.size()];
      if (++write.heard == watchers) finish(write);
    }
    return std::max(done, bytes.size() - std::min(bytes.size(), mark.size() - 1));
  }

  void fail() { failed_ = true; }

  /// Writes until the time is up, waits for the watchers, and prints the figures.
  void perform(const std::function<void(const std::string& value)>& send) {
    tally_ = Tally(seconds_);
    const auto start = Clock::now();
    std::size_t count = 0;
    while (await_fewer_than(lanes_)) {
      if (per_second_ > 0) {
        std::this_thread::sleep_until(
            start + std::chrono::duration<double>(static_cast<double>(count) / per_second_));
      }
      std::string value = '"' + std::string(mark) + std::to_string(++count);
      value.resize(value_bytes_, 'x');
      value.back() = '"';
      ++in_flight_;
      Write& write = writes_[count % writes_.size()];
      write.sent = Clock::now();
      write.heard = 0;
      send(value);
    }
    await_fewer_than(1);
    for (const std::size_t sum : sums_) {
      require(sum == count * (count + 1) / 2, "a watcher got other changes than were made");
    }
    tally_.print();
  }

  const std::string place;
  const std::size_t watchers;
  const std::size_t connections;

 private:
  static constexpr std::string_view mark = "#change";

  struct Write {
    Clock::time_point sent;
    std::atomic<std::size_t> heard;
  };

  void finish(const Write& write) {
    {
      const std::lock_guard lock(mutex_);
      has_time_ = tally_.add(write.sent, true);
      --in_flight_;
    }
    finished_.notify_one();
  }

  /// Returns false once the time is up.
  bool await_fewer_than(std::size_t writes) {
    std::unique_lock lock(mutex_);
    const bool in_time =
        finished_.wait_for(lock, std::chrono::seconds(30), [&] { return in_flight_ < writes; });
    require(!failed_, "a write or a watch failed");
    require(in_time, "a watcher missed a change");
    return has_time_;
  }

  std::size_t lanes_;
  double per_second_;
  double seconds_;
  std::size_t value_bytes_;
  /// Of the numbers that each watcher has heard. Their order is free, since etcd's puts overtake each other.
  std::vector<std::size_t> sums_;
  std::vector<Write> writes_{1U << 16U};
  std::atomic<std::size_t> in_flight_ = 0;
  std::atomic<bool> failed_ = false;
  std::mutex mutex_;
  std::condition_variable finished_;
  Tally tally_{0};
  bool has_time_ = true;
};

}  // namespace af::load
