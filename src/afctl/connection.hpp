#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "afctl/endpoint.hpp"

// afctl's HTTP client. cpprestsdk stays in connection.cpp.
namespace af::afctl {

struct HttpRequest {
  std::string method;
  /// Encoded, with its query.
  std::string path;
  std::string body;
  std::map<std::string, std::string> headers;
  /// How long afd may say nothing. Its streams have a heartbeat well within this.
  std::chrono::seconds silence{60};
  /// False for a write that takes no `Idempotency-Key`, and would take effect twice.
  bool may_repeat = true;
};

struct HttpAnswer {
  /// Where an exchange has broken off, if that was certainly before the request was sent.
  enum class Obstacle { none, connection, handshake };

  /// 0 if the exchange broke off; the body then says why.
  int status = 0;
  std::string body;
  Obstacle obstacle = Obstacle::none;

  bool was_not_sent() const { return obstacle != Obstacle::none; }
};

/// Gets the body of a 200 as it comes, and no bytes about ten times a second while none come. Returns
/// false to hang up.
using BodyReader = std::function<bool(std::string_view)>;

/// Never repeats a request. With `reader`, a 200 comes back with no body.
HttpAnswer send(const Endpoint& endpoint, const HttpRequest& request, const BodyReader& reader = {});

}  // namespace af::afctl
