#pragma once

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
  /// The same, but while events come in quick succession it looks for the next for a moment, since waking
  /// takes longer than most work here. That is for a server alone: a yield gives the core only to threads of
  /// the same group, so a client that did it would keep its server waiting.
  void run_eagerly();
  void stop();
  /// Calls `handler` on SIGINT or SIGTERM.
  [[nodiscard]] Handle on_termination(std::function<void()> handler);
  boost::asio::io_context& context() { return *context_; }

 private:
  void run_mail();

  std::unique_ptr<boost::asio::io_context> context_;
  /// What other threads have posted. One wake-up brings all of it.
  std::mutex mutex_;
  std::vector<std::function<void()>> mail_;
  std::vector<std::function<void()>> taken_;
};

}  // namespace af::net
