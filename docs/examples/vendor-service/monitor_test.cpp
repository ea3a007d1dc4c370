#include "monitor.hpp"

#include <af/in_process.hpp>
#include <iostream>

namespace {

using namespace std::chrono_literals;

void expect(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error("expected that " + what);
}

void test_monitor(const af::Il& tester, const af::Il& service) {
  af::Topic<rail::Trip> trips(tester, "Trips");
  trips.create({.key_field = "id"}).value();
  const Monitor monitor(service, [](const af::Error& error) { std::cerr << error.message << '\n'; });
  const af::View alerts = af::View::open(tester, "DelayAlerts").value();

  rail::Trip trip;
  trip.set_id("ICE-42");
  trip.set_delay_minutes(12);
  trips.put(trip.id(), trip).value();
  alerts.wait_until([&] { return alerts.get("ICE-42") != nullptr; }, 10s).value();

  af::Topic<std::string> queries(tester, "DelayQueries");
  expect(queries.request("ICE-42").value().value == "12", "a query gives the delay");
  expect(queries.request("ICE-0").value().refused, "a query for an unknown trip is refused");

  trips.erase(trip.id()).value();
  alerts.wait_until([&] { return alerts.get("ICE-42") == nullptr; }, 10s).value();
}

}  // namespace

// The same test runs on an IL in this process, and on the afd that AF_URL names.
int main(int argc, char** argv) try {
  if (argc == 2 && std::string_view(argv[1]) == "remote") {
    test_monitor(af::Il(), af::Il());
  } else {
    const af::InProcessIl il;
    // The rights of service.json.
    test_monitor(il.connect(), il.connect("delay-monitor", {"Trips", "Delay*"}, {"Delay*"}));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
