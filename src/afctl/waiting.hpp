#pragma once

#include <vector>

#include "afctl/api.hpp"
#include "afctl/commands.hpp"

namespace af::afctl {

/// Sends requests that change services, shows the changes, and waits for them as the arguments say.
Exit change_and_wait(const Arguments& arguments, const std::vector<HttpRequest>& requests);

}  // namespace af::afctl
