#pragma once

#include <memory>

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
  /// Calls `handler` on SIGINT or SIGTERM.
  [[nodiscard]] Handle on_termination(std::function<void()> handler);
  boost::asio::io_context& context() { return *context_; }

 private:
  std::unique_ptr<boost::asio::io_context> context_;
};

}  // namespace af::net
