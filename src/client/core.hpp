#pragma once

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include "af/il.hpp"
#include "net/event_loop.hpp"

namespace af {
namespace client {

/// An event loop on a thread of its own, which takes no signals. It ends after what is already due.
class Runner {
 public:
  Runner();
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  net::EventLoop& loop() const { return *loop_; }
  bool is_current() const { return thread_.get_id() == std::this_thread::get_id(); }
  /// Runs `work` on the loop, and waits for it. Not for the loop's own thread.
  void run(const std::function<void()>& work) const;

 private:
  std::shared_ptr<net::EventLoop> loop_ = std::make_shared<net::EventLoop>();
  std::thread thread_;
};

/// A user's callback, which another thread can end for good.
template <class... Arguments>
class Cancellable {
 public:
  using Callback = std::function<void(Arguments...)>;
  explicit Cancellable(Callback callback) : callback_(std::make_shared<Callback>(std::move(callback))) {}

  void operator()(Arguments... arguments) {
    const std::lock_guard lock(mutex_);
    // The copy lets it cancel itself.
    if (const auto callback = callback_) (*callback)(arguments...);
  }
  /// Waits if it is running on another thread.
  void cancel() {
    std::shared_ptr<Callback> ended;
    const std::lock_guard lock(mutex_);
    ended.swap(callback_);
  }

 private:
  std::recursive_mutex mutex_;
  std::shared_ptr<Callback> callback_;
};

}  // namespace client

/// The two threads of an `Il`. The client's own never runs a user's code, nor destroys it, so it never
/// blocks, and a callback can wait for it.
class Il::Core {
 public:
  explicit Core(std::shared_ptr<client::Runner> its_io) : io(std::move(its_io)) {}
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core();

  /// `start` gets the client, on its thread, and the callback to give it.
  template <class T, class Start>
  Result<T> wait_for(Start start) {
    const auto promise = std::make_shared<std::promise<Result<T>>>();
    auto future = promise->get_future();
    io->loop().post([this, promise, start = std::move(start)]() mutable {
      start(*client, [promise](Result<T> result) { promise->set_value(std::move(result)); });
    });
    return future.get();
  }

  template <class T, class Start>
  void call(Start start, Done<T> done) {
    begin_call();
    io->loop().post([this, start = std::move(start), done = std::move(done)]() mutable {
      start(*client, [this, done = std::move(done)](Result<T> result) mutable {
        callbacks.loop().post([done = std::exchange(done, {}), result = std::move(result)]() mutable {
          if (done) done(std::move(result));
        });
        end_call();
      });
    });
  }

  /// A copy that may go to the other thread. Watches that get the same change share one. For the thread of
  /// `io`.
  std::shared_ptr<const Result<Update>> share(const Result<Update>& update);

  std::shared_ptr<client::Runner> io;
  /// Only for the thread of `io`.
  std::unique_ptr<Client> client;
  std::shared_ptr<Done<>> on_connection;
  client::Runner callbacks;

 private:
  void begin_call();
  void end_call();
  void set_eager(bool is_eager);

  std::shared_ptr<const Result<Update>> last_shared_;
  std::atomic<std::uint64_t> begun_ = 0;
  std::atomic<std::size_t> under_way_ = 0;
  std::mutex mutex_;
  std::condition_variable idle_;
};

}  // namespace af
