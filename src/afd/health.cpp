#include "afd/health.hpp"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>

#include "base/text.hpp"
#include "reconcile/topics.hpp"

namespace af::afd {
namespace {

class Metrics {
 public:
  /// A name that ends in `_total` is a counter's.
  void add(const std::string& name, const std::string& help, std::uint64_t value,
           std::vector<prometheus::ClientMetric::Label> labels = {}) {
    if (families_.empty() || families_.back().name != name) {
      families_.push_back(
          {name, help,
           name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge});
    }
    prometheus::ClientMetric& metric = families_.back().metric.emplace_back();
    metric.label = std::move(labels);
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
  }

  std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

void add_cluster(Metrics& metrics, const ClusterView& cluster) {
  const auto count = [&](auto holds) {
    return static_cast<std::uint64_t>(std::ranges::count_if(cluster.rows, holds));
  };
  metrics.add("af_il_quorum", "1 while this node can read and write its storage.", cluster.contact ? 1 : 0);
  metrics.add("af_cluster_leader", "1 on the node that reconciles.",
              count([](const auto& row) { return row.is_self && row.leads; }));
  metrics.add("af_cluster_members", "Nodes of afd.", cluster.rows.size());
  metrics.add("af_cluster_members_up", "Those whose heartbeat goes on.", count(&ClusterView::Row::is_up));
}

void add_backups(Metrics& metrics, const il::State& state, Time now) {
  for (const EntryPtr& report : state.find(lower(il::backups_topic))->entries) {
    const Json value = json_of(report->value);
    if (dig(value, "State").is_null()) continue;
    const auto age = std::chrono::floor<std::chrono::seconds>(std::max(now, report->time) - report->time);
    metrics.add("af_backup_age_seconds", "Since a persistence service last reported.", age.count(),
                {{"name", report->key}, {"state", text_of(dig(value, "State"))}});
  }
}

std::string metrics_text(const Vitals& vitals) {
  const il::Store::Figures il = vitals.store.figures();
  const operations::Context& context = vitals.context;
  Metrics metrics;
  add_cluster(metrics, vitals.cluster());
  add_backups(metrics, vitals.store.state(), context.loop.now());
  metrics.add("af_il_revision", "The latest revision.", il.revision);
  metrics.add("af_il_topics", "Topics.", il.topics);
  metrics.add("af_il_keys", "Keys in all topics.", il.keys);
  metrics.add("af_il_bytes", "What counts against --max-data-size.", il.bytes);
  metrics.add("af_il_sessions", "Open connections of the library.", vitals.sessions.count());
  metrics.add("af_il_watches", "Open watches.", il.watches);
  metrics.add("af_il_transactions_total", "Transactions answered.", il.transactions);
  metrics.add("af_il_appends_total", "Batches handed to storage.", il.appends);
  metrics.add("af_il_failed_appends_total", "Batches that storage did not take.", il.failed_appends);
  metrics.add("af_http_connections", "Open connections.", vitals.server.connection_count());
  metrics.add("af_http_requests_total", "Requests received.", vitals.server.request_count());
  std::map<reconcile::State, std::uint64_t> services;
  for (const auto& [name, dossier] : context.catalog.services()) {
    if (dossier.status) ++services[dossier.status->state];
  }
  for (int i = 0; i <= static_cast<int>(reconcile::State::unknown); ++i) {
    const auto state = static_cast<reconcile::State>(i);
    metrics.add("af_services", "Services by state.", services[state],
                {{"state", std::string(name_of(state))}});
  }
  if (context.reconciler != nullptr) {
    metrics.add("af_engine_up", "1 while the Docker engine can be read.",
                context.reconciler->observer().is_synced() ? 1 : 0);
    metrics.add("af_engine_writes_total", "Calls that could change the swarm.",
                context.engine->write_count());
  }
  return metrics.text();
}

}  // namespace

void add_health_routes(gateway::Router& router, const Vitals& vitals) {
  const auto add = [&](const char* path, bool needs_token, auto answer) {
    const auto handler = [vitals, answer](const gateway::ExchangePtr& exchange) {
      exchange->reply(answer(vitals, *exchange));
    };
    router.add(
        {.methods = "GET", .pattern = path, .handler = handler, .needs_token = needs_token, .reads = false});
  };
  using gateway::Exchange;
  using gateway::Response;
  add("/healthz", false, [](const Vitals&, const Exchange&) { return Response{200, "ok\n", "text/plain"}; });
  // afd takes no connection before the IL serves, so only a lost quorum makes it unready.
  add("/readyz", false, [](const Vitals& of, const Exchange&) {
    if (of.cluster().contact) return Response{200, "ok\n", "text/plain"};
    return gateway::problem({Code::unavailable, "etcd has no quorum, or cannot be reached."});
  });
  add("/metrics", true, [](const Vitals& of, const Exchange& exchange) {
    exchange.caller->need_read(reconcile::topic::current);
    return Response{200, metrics_text(of), "text/plain; version=0.0.4"};
  });
  add("/_/cluster", true,
      [](const Vitals& of, const Exchange&) { return gateway::json_response(of.cluster().to_json()); });
}

}  // namespace af::afd
