#include <future>

#include "af/il.hpp"
#include "load.hpp"

// The place is a topic of the afd that the AF_ variables name.
int main(int argc, char** argv) try {
  af::load::Work work({argv, argv + argc});
  std::promise<void> finished;
  std::function<void()> next;
  af::Il il;
  il.list(work.place, {.limit = 0}).value();

  af::load::Tally tally(work.seconds);
  const auto finish = [&](af::load::Clock::time_point sent, bool is_right) {
    if (tally.add(sent, is_right)) return next();
    if (--work.lanes == 0) finished.set_value();
  };
  next = [&] {
    const std::string key = work.next_key();
    const auto sent = af::load::Clock::now();
    if (work.writes) {
      il.put(work.place, key, work.next_value(key),
             [&, sent](const auto& commit) { finish(sent, commit && commit->outcomes.at(0).changed); });
    } else {
      il.get(work.place, key, [&, sent, key](const auto& entry) {
        finish(sent, entry && work.is_value_of(key, (*entry)->value));
      });
    }
  };
  const af::Handle begin = il.after({}, [&] {
    for (std::size_t lane = 0; lane < work.lanes; ++lane) next();
  });
  finished.get_future().wait();
  tally.print();
} catch (const std::exception& error) {
  std::cerr << "il_load: " << error.what() << '\n';
  return 1;
}
