#pragma once

#include "af/il.hpp"

namespace af::test {

/// The client interface over afd's REST API, so that the conformance suite can run through that. Its watches
/// take one topic, and do not reconnect.
Il connect_by_rest(std::uint16_t port, const std::string& token);

}  // namespace af::test
