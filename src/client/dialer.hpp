#pragma once

#include "af/il.hpp"
#include "net/endpoint.hpp"
#include "net/websocket.hpp"

namespace af::client {

/// Finds an afd that takes a WebSocket, among the addresses of the options.
class Dialer {
 public:
  /// Throws an `Exception` for options that cannot work.
  Dialer(net::EventLoop& loop, const Options& options);

  /// Tries each address once, beginning with the last that worked. The error is `unauthenticated` if none
  /// will work until someone changes the token or a certificate. It is declined if one address has declined.
  void dial(Done<net::StreamPtr, net::NotOpened> done);
  /// Takes the addresses that an afd has named, in place of those that one named before.
  void learn(const std::vector<std::string>& members, const std::string& authority);
  bool has_choice() const { return urls_.size() > 1; }
  /// Says that the last address is of no use after all.
  void pass_over() { next_ = (next_ + 1) % urls_.size(); }
  const std::string& url() const { return urls_[next_].text; }

 private:
  std::string token_file_for(const net::Url& url);
  void try_next();
  void finish_attempt(std::uint64_t attempt, net::Opened opened);

  net::EventLoop& loop_;
  /// Those of the options come first.
  std::vector<net::Url> urls_;
  std::size_t given_;
  std::string token_;
  std::string token_file_;
  bool finds_local_token_;
  std::string found_token_file_;
  std::string session_;
  std::size_t next_ = 0;

  Done<net::StreamPtr, net::NotOpened> done_;
  std::vector<net::NotOpened> failures_;
  std::uint64_t attempt_ = 0;
  net::StreamPtr opening_;
  Handle patience_;
  Lifetime lifetime_;
};

}  // namespace af::client
