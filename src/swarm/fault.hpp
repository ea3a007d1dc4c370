#pragma once

#include <string>

#include "af/result.hpp"
#include "net/http_parser.hpp"

namespace af::swarm {

/// Why an engine call failed. A write that fails as `unreachable` or `no_quorum` may still take effect.
struct Fault {
  enum class Kind {
    unreachable,
    not_a_manager,
    no_quorum,
    /// The engine does not speak the API version in use, or none that we can use.
    version,
    not_found,
    name_taken,
    /// The object has changed since it was read.
    stale,
    /// The engine understood, and said no.
    refused,
  };
  Kind kind = Kind::unreachable;
  std::string message;
};

template <class T = std::monostate>
using Reply = Done<T, Fault>;

/// The engine answers 500 for very different things, so the message counts as well as the status.
Fault classify(const net::HttpMessage& response);

}  // namespace af::swarm
