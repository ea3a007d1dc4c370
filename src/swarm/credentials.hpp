#pragma once

#include <string>

#include "base/loop.hpp"
#include "swarm/engine.hpp"

namespace af::swarm {

/// The value of `X-Registry-Auth` for what `docker login` stored in `folder`, or with a credential
/// helper; empty if there is nothing. It blocks while a helper runs.
Result<std::string> read_credentials(const std::string& folder, const std::string& registry);

/// `read_credentials` off the loop. A new login takes effect within two seconds.
Credentials docker_credentials(Loop& loop, std::string folder);

}  // namespace af::swarm
