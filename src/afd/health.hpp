#pragma once

#include "afd/cluster_view.hpp"
#include "gateway/server.hpp"
#include "gateway/session.hpp"
#include "operations/operations.hpp"

namespace af::afd {

struct Vitals {
  const il::Store& store;
  const gateway::Server& server;
  const gateway::Sessions& sessions;
  const operations::Context& context;
  std::function<ClusterView()> cluster;
};

/// `/healthz`, `/readyz`, `/metrics` and `/_/cluster`. They answer without a quorum too.
void add_health_routes(gateway::Router& router, const Vitals& vitals);

}  // namespace af::afd
