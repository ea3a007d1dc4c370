#pragma once

#include <functional>
#include <string_view>

#include "base/loop.hpp"
#include "net/http_parser.hpp"

namespace af::net {

struct HttpCall {
  HttpMessage request;
  /// For the whole call; with `on_data`, for the response's header alone.
  Duration timeout = std::chrono::seconds(30);
  /// If set, gets the body of a 200 as it arrives, after one call with no bytes for the header.
  std::function<void(std::string_view)> on_data;
};

/// One HTTP server, as its clients see it. The simulation puts a fake engine here.
class Http {
 public:
  virtual ~Http() = default;

  /// An error has the code `unavailable` if the request was certainly not sent, else `in_doubt`.
  /// Dropping the handle ends the call and its callbacks. No callback runs before this returns.
  [[nodiscard]] virtual Handle send(HttpCall call, Done<HttpMessage> done) = 0;
};

}  // namespace af::net
