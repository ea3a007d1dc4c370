#pragma once

#include "gateway/server.hpp"
#include "gateway/session.hpp"
#include "il/store.hpp"
#include "operations/operations.hpp"

namespace af::afd {

/// `/healthz`, `/readyz` and `/metrics`.
void add_health_routes(gateway::Router& router, const il::Store& store, const gateway::Server& server,
                       const gateway::Sessions& sessions, const operations::Context& context);

}  // namespace af::afd
