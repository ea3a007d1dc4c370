#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "base/loop.hpp"

namespace boost::asio {
class io_context;
}

namespace af::net {

/// The real clock, and Asio's loop on the thread that calls `run`.
class EventLoop final : public Loop {
 public:
  EventLoop();
  ~EventLoop() override;

  Time now() const override;
  Instant instant() const override;
  void post(std::function<void()> work) override;
  Handle after(Duration delay, std::function<void()> work) override;

  /// Runs until `stop`.
  void run();
  void stop();
  /// Waking a thread takes longer than most work here. So while events come in quick succession, `run` looks
  /// for the next for a moment before it sleeps, unless this has said not to. Any thread may call it.
  void set_eager(bool is_eager) { is_eager_.store(is_eager, std::memory_order_relaxed); }
  /// Calls `handler` on SIGINT or SIGTERM.
  [[nodiscard]] Handle on_termination(std::function<void()> handler);
  boost::asio::io_context& context() { return *context_; }

 private:
  void run_mail();

  std::unique_ptr<boost::asio::io_context> context_;
  std::atomic<bool> is_eager_ = true;
  /// What other threads have posted. One wake-up brings all of it.
  std::mutex mutex_;
  std::vector<std::function<void()>> mail_;
  std::vector<std::function<void()>> taken_;
};

}  // namespace af::net
