#pragma once

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <array>

#include "load.hpp"

namespace af::load {

/// A blocking connection to the loopback port with which an address ends.
class Socket {
 public:
  explicit Socket(const std::string& address) {
    const auto port = static_cast<std::uint16_t>(std::stoul(address.substr(address.rfind(':') + 1)));
    const sockaddr_in peer{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    const int on = 1;
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    require(connect(descriptor, reinterpret_cast<const sockaddr*>(&peer), sizeof peer) == 0,
            "cannot connect");
  }
  Socket(const Socket&) = delete;
  ~Socket() { close(descriptor); }

  void send(std::string_view bytes) const {
    require(::send(descriptor, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes), "cannot send");
  }

  /// Waits for more bytes. Returns false at the end.
  bool receive() {
    static thread_local std::array<char, 65536> buffer;
    const ssize_t size = read(descriptor, buffer.data(), buffer.size());
    if (size > 0) received.append(buffer.data(), static_cast<std::size_t>(size));
    return size > 0;
  }

  void skip_past(std::string_view text) {
    while (received.find(text) == std::string::npos) require(receive(), "the connection was closed");
    received.erase(0, received.find(text) + text.size());
  }

  const int descriptor = socket(AF_INET, SOCK_STREAM, 0);
  std::string received;
};

/// Adds a command in Redis's protocol.
inline void add_command(std::string& out, std::initializer_list<std::string_view> words) {
  out.append("*").append(std::to_string(words.size())).append("\r\n");
  for (const std::string_view word : words) {
    out.append("$").append(std::to_string(word.size())).append("\r\n").append(word).append("\r\n");
  }
}

}  // namespace af::load
