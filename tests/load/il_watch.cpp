#include <future>

#include "il_writer.hpp"

// Watchers in the library. Their connections begin at each of AF_URL's addresses in turn.
int main(int argc, char** argv) try {
  af::load::Audience audience({argv, argv + argc});
  af::Options options = af::Options::from_environment();
  std::vector<af::Il> connections;
  while (connections.size() < audience.connections) {
    connections.emplace_back(options);
    std::ranges::rotate(options.urls, options.urls.begin() + 1);
  }
  std::vector<std::promise<void>> synced(audience.watchers);
  std::vector<af::Handle> watches;
  for (std::size_t number = 0; number < audience.watchers; ++number) {
    const auto watcher = [&, number](const af::Result<af::Update>& update) {
      if (!update) return audience.fail();
      if (update->snapshot) return synced[number].set_value();
      for (const af::Event& event : update->events) audience.hear(number, event.entry->value);
    };
    watches.push_back(connections[number % connections.size()].watch({{audience.place}, "watched"}, watcher));
  }
  for (std::promise<void>& each : synced) {
    af::load::require(each.get_future().wait_for(std::chrono::seconds(30)) == std::future_status::ready,
                      "a watch did not begin");
  }
  af::load::perform_through_library(audience);
} catch (const std::exception& error) {
  std::cerr << "il_watch: " << error.what() << '\n';
  return 1;
}
