#include "client/core.hpp"

#include <csignal>

namespace af {
namespace client {

Runner::Runner() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  thread_ = std::thread([loop = loop_] { loop->run(); });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

Runner::~Runner() {
  loop_->post([loop = loop_.get()] { loop->stop(); });
  is_current() ? thread_.detach() : thread_.join();
}

void Runner::run(const std::function<void()>& work) const {
  const auto task = std::make_shared<std::packaged_task<void()>>(std::cref(work));
  auto end = task->get_future();
  loop_->post([task] { (*task)(); });
  end.get();
}

}  // namespace client

std::shared_ptr<const Result<Update>> Il::Core::share(const Result<Update>& update) {
  if (!update || update->snapshot || update->events.size() != 1) {
    return std::make_shared<const Result<Update>>(update);
  }
  // An entry belongs to one event of one transaction.
  if (!last_shared_ || (*last_shared_)->events[0].entry != update->events[0].entry) {
    last_shared_ = std::make_shared<const Result<Update>>(update);
  }
  return last_shared_;
}

void Il::Core::set_eager(bool is_eager) {
  io->loop().set_eager(is_eager);
  callbacks.loop().set_eager(is_eager);
}

void Il::Core::begin_call() {
  // With so many under way the answer is not near, and an afd on this machine needs the core. A yield would
  // not give it that, as it reaches only the threads of one scheduling group.
  constexpr std::size_t crowd = 24;
  ++begun_;
  if (++under_way_ == crowd) set_eager(false);
}

void Il::Core::end_call() {
  if (--under_way_ > 0) return;
  set_eager(true);
  const std::lock_guard lock(mutex_);
  idle_.notify_all();
}

Il::Core::~Core() {
  // A callback may make the next call, and that one's callback another.
  for (bool is_quiet = false; !is_quiet;) {
    std::unique_lock lock(mutex_);
    idle_.wait(lock, [this] { return under_way_ == 0; });
    const std::uint64_t before = begun_;
    lock.unlock();
    if (!callbacks.is_current()) callbacks.run([] {});
    is_quiet = begun_ == before && under_way_ == 0;
  }
  io->run([this] { client = nullptr; });
}

}  // namespace af
