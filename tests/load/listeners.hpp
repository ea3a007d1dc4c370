#pragma once

#include <sys/epoll.h>

#include <deque>

#include "audience.hpp"
#include "socket.hpp"

namespace af::load {

/// An audience's watchers, each on a socket of its own, and one thread that reads them all.
class Listeners {
 public:
  /// Each sends `request`, and watches from when `confirmation` has come.
  Listeners(Audience& audience, const std::string& address, const std::string& request,
            std::string_view confirmation) {
    for (std::size_t number = 0; number < audience.watchers; ++number) {
      Socket& socket = sockets_.emplace_back(address);
      socket.send(request);
      socket.skip_past(confirmation);
      epoll_event event{EPOLLIN, {.u64 = number}};
      epoll_ctl(poller_, EPOLL_CTL_ADD, socket.descriptor, &event);
    }
    reader_ = std::jthread([this, &audience](const std::stop_token& stop) {
      while (!stop.stop_requested()) read_some(audience);
      close(poller_);
    });
  }

 private:
  void read_some(Audience& audience) {
    std::array<epoll_event, 256> events{};
    const int count = epoll_wait(poller_, events.data(), events.size(), 20);
    for (int index = 0; index < count; ++index) {
      const std::size_t number = events[index].data.u64;
      Socket& socket = sockets_[number];
      if (!socket.receive()) audience.fail();
      socket.received.erase(0, audience.hear(number, socket.received));
    }
  }

  int poller_ = epoll_create1(0);
  std::deque<Socket> sockets_;
  std::jthread reader_;
};

}  // namespace af::load
