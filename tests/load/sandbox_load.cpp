#include <future>

#include "af/sandbox.hpp"
#include "load.hpp"

// The place is a sandbox of the root OnPP. With put, each lane is a client that sends one change set after
// another, each for the next of its own objects. With get, it opens a view of the sandbox again and again.
int main(int argc, char** argv) try {
  af::load::Work work({argv, argv + argc});
  std::promise<void> finished;
  af::Il il;
  const auto next_id = [&] {
    return af::SandboxView::open(il, "OnPP", work.place).value().next_change_set_id();
  };
  struct Lane {
    std::uint64_t seen = 0;
    std::size_t count = 0;
    af::load::Clock::time_point sent;
  };
  std::vector<Lane> lanes(work.lanes, Lane{next_id()});
  af::load::Tally tally(work.seconds);
  for (bool goes_on = !work.writes; goes_on;) {
    const auto begun = af::load::Clock::now();
    goes_on = tally.add(begun, next_id() == lanes[0].seen);
  }

  const std::string topic = "SBRequestsOnPP" + work.place;
  const auto send = [&](std::size_t number) {
    Lane& lane = lanes[number];
    const std::string name = std::to_string(number);
    lane.sent = af::load::Clock::now();
    il.put(topic, name + "." + std::to_string(lane.seen),
           R"({"nextChangeSetId":)" + std::to_string(lane.seen) + R"(,"cs":{"timestamp":"0","sender":")" +
               name + R"(","commands":[{"objectRef":"/)" + name + "/" +
               std::to_string(++lane.count % (work.keys / lanes.size())) + R"(","attributeId":1,"value":)" +
               work.value + "}]}}",
           {});
  };
  const auto on_update = [&](const af::Result<af::Update>& update) {
    for (std::size_t number = 0; update.value().snapshot && number < lanes.size(); ++number) send(number);
    for (const af::Event& event : update->events) {
      if (event.kind == af::Event::Kind::put) continue;
      const std::size_t number = std::stoul(event.entry->key);
      const std::string& reply = event.entry->value;
      lanes[number].seen = std::stoul(reply.substr(reply.rfind(':') + 1));
      if (tally.add(lanes[number].sent, event.kind == af::Event::Kind::erase)) {
        send(number);
      } else if (--work.lanes == 0) {
        finished.set_value();
      }
    }
  };
  const af::Handle watch = work.writes ? il.watch({{topic}}, on_update) : nullptr;
  if (watch) finished.get_future().wait();
  tally.print();
} catch (const std::exception& error) {
  std::cerr << "sandbox_load: " << error.what() << '\n';
  return 1;
}
