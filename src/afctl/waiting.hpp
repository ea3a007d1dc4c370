#pragma once

#include "afctl/api.hpp"
#include "afctl/commands.hpp"

namespace af::afctl {

/// Sends a request that changes services, shows the changes, and waits for them as the arguments say.
Exit change_and_wait(const Arguments& arguments, const HttpRequest& request);

}  // namespace af::afctl
