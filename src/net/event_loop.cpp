#include "net/event_loop.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <thread>

namespace af::net {

EventLoop::EventLoop() : context_(std::make_unique<boost::asio::io_context>(1)) {}

EventLoop::~EventLoop() = default;

Time EventLoop::now() const {
  return std::chrono::floor<Time::duration>(std::chrono::system_clock::now());
}

Instant EventLoop::instant() const {
  return std::chrono::steady_clock::now();
}

void EventLoop::post(std::function<void()> work) {
  if (context_->get_executor().running_in_this_thread()) return boost::asio::post(*context_, std::move(work));
  std::unique_lock lock(mutex_);
  mail_.push_back(std::move(work));
  if (mail_.size() > 1) return;
  lock.unlock();
  boost::asio::post(*context_, [this] { run_mail(); });
}

void EventLoop::run_mail() {
  taken_.clear();
  {
    const std::lock_guard lock(mutex_);
    taken_.swap(mail_);
  }
  for (std::function<void()>& work : taken_) std::exchange(work, nullptr)();
}

Handle EventLoop::after(Duration delay, std::function<void()> work) {
  struct Alarm {
    boost::asio::steady_timer timer;
    std::function<void()> work;
  };
  auto alarm = std::make_shared<Alarm>(
      Alarm{boost::asio::steady_timer(*context_, std::min<Duration>(delay, for_ever)), std::move(work)});
  // A timer that has expired cannot be cancelled, so the handler checks that the handle is still held.
  alarm->timer.async_wait([held = std::weak_ptr(alarm)](const boost::system::error_code&) {
    if (const auto due = held.lock()) std::exchange(due->work, {})();
  });
  return alarm;
}

void EventLoop::run() {
  const auto keep_running = boost::asio::make_work_guard(*context_);
  context_->restart();
  constexpr Duration moment = std::chrono::microseconds(150);
  for (bool is_busy = false; !context_->stopped();) {
    const Instant idle_since = instant();
    bool has_run = false;
    is_busy = is_busy && is_eager_.load(std::memory_order_relaxed);
    while (is_busy && !(has_run = context_->poll() > 0) && instant() - idle_since < moment) {
      std::this_thread::yield();
    }
    if (has_run) continue;
    context_->run_one();
    is_busy = instant() - idle_since < 2 * moment;
  }
}

void EventLoop::stop() {
  context_->stop();
}

Handle EventLoop::on_termination(std::function<void()> handler) {
  auto signals = std::make_shared<boost::asio::signal_set>(*context_, SIGINT, SIGTERM);
  signals->async_wait([handler = std::move(handler)](const boost::system::error_code& error, int) {
    if (!error) handler();
  });
  return signals;
}

}  // namespace af::net
