#pragma once

#include <memory>

#include "af/il.hpp"
#include "net/event_loop.hpp"

namespace af::client {

/// A client of afd that outlasts its connections. It may be made on any thread, and is then used and
/// destroyed on the loop's. Throws an `Exception` for options that cannot work.
std::unique_ptr<Client> make_remote(net::EventLoop& loop, const Options& options);

}  // namespace af::client
