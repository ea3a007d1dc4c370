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
  next = [&] {
    const auto done = [&, sent = af::load::Clock::now()](const auto& result) {
      if (tally.add(sent, static_cast<bool>(result))) return next();
      if (--work.lanes == 0) finished.set_value();
    };
    work.writes ? il.put(work.place, work.next_key(), work.value, done)
                : il.get(work.place, work.next_key(), done);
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
