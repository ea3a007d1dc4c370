#include "monitor.hpp"

namespace {

constexpr int late_minutes = 5;

}  // namespace

Monitor::Monitor(af::Il il, af::OnError on_error) : il_(std::move(il)), on_error_(std::move(on_error)) {
  il_.create_topic("DelayAlerts").value();
  il_.create_topic("DelayQueries", {.requests = true}).value();

  watch_ = il_.follow({{"Trips"}}, [this](const af::Result<af::Update>& update) {
    update ? take(*update) : on_error_(update.error());
  });

  // An exception refuses the request, with its message as the reply.
  const auto answer = [this](const af::Entry& request, af::Transaction&) -> af::Reply {
    const std::string id = af::decode<std::string>(request).value();
    const rail::Trip trip = af::Topic<rail::Trip>(il_, "Trips").get(id).value().value;
    return {std::to_string(trip.delay_minutes())};
  };
  server_ = il_.serve("DelayQueries", answer, on_error_);
}

void Monitor::take(const af::Update& update) {
  const af::Topic<nlohmann::json> alerts(il_, "DelayAlerts");
  af::Transaction transaction;
  // A snapshot tells nothing of the trips that went meanwhile, and a removed topic nothing of its keys.
  const auto forget_all = [&] {
    const auto stored = il_.list(alerts.name());
    if (!stored) return on_error_(stored.error());
    for (const af::EntryPtr& entry : stored->entries) transaction.erase(alerts.name(), entry->key);
  };
  if (update.snapshot) forget_all();
  for (const af::Event& event : update.events) {
    const auto trip = af::decode<rail::Trip>(*event.entry);
    if (event.kind == af::Event::Kind::drop) {
      forget_all();
    } else if (trip && trip->delay_minutes() >= late_minutes) {
      alerts.put(transaction, event.entry->key, {{"minutes", trip->delay_minutes()}});
    } else {
      transaction.erase(alerts.name(), event.entry->key);
    }
  }
  if (const auto commit = il_.commit(transaction); !commit) on_error_(commit.error());
}
