#include "afd/health.hpp"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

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

std::string metrics_text(const il::Store::Figures& il, const gateway::Server& server,
                         const gateway::Sessions& sessions, const operations::Context& context) {
  Metrics metrics;
  metrics.add("af_il_revision", "The latest revision.", il.revision);
  metrics.add("af_il_topics", "Topics.", il.topics);
  metrics.add("af_il_keys", "Keys in all topics.", il.keys);
  metrics.add("af_il_bytes", "What counts against --max-data-size.", il.bytes);
  metrics.add("af_il_sessions", "Open connections of the library.", sessions.count());
  metrics.add("af_il_watches", "Open watches.", il.watches);
  metrics.add("af_il_transactions_total", "Transactions answered.", il.transactions);
  metrics.add("af_il_appends_total", "Batches handed to storage.", il.appends);
  metrics.add("af_il_failed_appends_total", "Batches that storage did not take.", il.failed_appends);
  metrics.add("af_http_connections", "Open connections.", server.connection_count());
  metrics.add("af_http_requests_total", "Requests received.", server.request_count());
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

void add_health_routes(gateway::Router& router, const il::Store& store, const gateway::Server& server,
                       const gateway::Sessions& sessions, const operations::Context& context) {
  // afd takes no connection before the IL serves, so whoever gets an answer finds it ready.
  for (const char* path : {"/healthz", "/readyz"}) {
    const auto answer = [](const gateway::ExchangePtr& exchange) {
      exchange->reply({200, "ok\n", "text/plain"});
    };
    router.add({.methods = "GET", .pattern = path, .handler = answer, .needs_token = false});
  }
  router.add({"GET", "/metrics", {}, [&](const gateway::ExchangePtr& exchange) {
                exchange->caller->need_read(reconcile::topic::current);
                exchange->reply({200, metrics_text(store.figures(), server, sessions, context),
                                 "text/plain; version=0.0.4"});
              }});
}

}  // namespace af::afd
