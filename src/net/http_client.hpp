#pragma once

#include <memory>

#include "net/http.hpp"
#include "net/stream.hpp"

namespace af::net {

/// HTTP/1.1 over as many connections as there are calls. It keeps some open, and never repeats a request.
std::unique_ptr<Http> make_http_client(EventLoop& loop, Address address);

}  // namespace af::net
