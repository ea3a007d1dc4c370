#pragma once

#include "gateway/router.hpp"

namespace af::explorer {

/// The files that are built into afd: the web page, which needs no token, and the OpenAPI document.
void add_routes(gateway::Router& router);

}  // namespace af::explorer
