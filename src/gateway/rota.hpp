#pragma once

#include <deque>

#include "base/loop.hpp"

namespace af::gateway {

/// Runs work in the order given, a little in each turn of the loop. When one change wakes a thousand
/// connections, requests are thus taken in between, and those that are served late send several changes at
/// once.
class Rota {
 public:
  explicit Rota(Loop& loop) : loop_(loop) {}

  void add(std::function<void()> work) {
    due_.push_back(std::move(work));
    if (!std::exchange(is_posted_, true)) loop_.post(lifetime_.guard([this] { run_some(); }));
  }

 private:
  void run_some() {
    constexpr std::size_t each_turn = 16;
    for (std::size_t left = std::min(each_turn, due_.size()); left > 0; --left) {
      const std::function<void()> work = std::move(due_.front());
      due_.pop_front();
      work();
    }
    is_posted_ = !due_.empty();
    if (is_posted_) loop_.post(lifetime_.guard([this] { run_some(); }));
  }

  Loop& loop_;
  std::deque<std::function<void()>> due_;
  bool is_posted_ = false;
  Lifetime lifetime_;
};

}  // namespace af::gateway
