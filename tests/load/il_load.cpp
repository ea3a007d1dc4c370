#include <algorithm>
#include <future>
#include <iostream>
#include <random>

#include "af/il.hpp"

// il_load put|get TOPIC IN_FLIGHT SECONDS KEYS VALUE_BYTES prints one line of JSON. Keys are drawn from key0
// on; for get, they are written first.
int main(int argc, char** argv) try {
  using Clock = std::chrono::steady_clock;
  const std::vector<std::string> words(argv, argv + argc);
  const std::string& topic = words.at(2);
  const bool writes = words.at(1) == "put";
  const std::size_t keys = std::stoul(words.at(5));
  const std::string value = '"' + std::string(std::stoul(words.at(6)) - 2, 'x') + '"';
  std::size_t lanes = std::stoul(words.at(3));
  std::minstd_rand random(1);
  std::vector<Clock::duration> waits;
  std::size_t errors = 0;
  std::promise<void> finished;
  std::function<void()> next;

  af::Il il;
  il.list(topic, {.limit = 0}).value();
  if (!writes) {
    for (std::size_t key = 0; key + 1 < keys; ++key) il.put(topic, "key" + std::to_string(key), value, {});
    il.put(topic, "key" + std::to_string(keys - 1), value).value();
  }
  const auto start = Clock::now();
  const auto end = start + std::chrono::duration<double>(std::stod(words.at(4)));
  next = [&] {
    const auto done = [&, sent = Clock::now()](const auto& result) {
      errors += result ? 0 : 1;
      const auto now = Clock::now();
      waits.push_back(now - sent);
      if (now < end) return next();
      if (--lanes == 0) finished.set_value();
    };
    const std::string key = "key" + std::to_string(random() % keys);
    writes ? il.put(topic, key, value, done) : il.get(topic, key, done);
  };
  const af::Handle begin = il.after({}, [&] {
    for (std::size_t lane = 0; lane < lanes; ++lane) next();
  });
  finished.get_future().wait();
  const std::chrono::duration<double> took = Clock::now() - start;
  std::ranges::sort(waits);
  const auto milliseconds = [&](std::size_t percent) {
    return std::chrono::duration<double, std::milli>(waits[waits.size() * percent / 100]).count();
  };
  std::cout << "{\"per_second\":" << static_cast<double>(waits.size()) / took.count()
            << ",\"errors\":" << errors << ",\"p50_ms\":" << milliseconds(50)
            << ",\"p99_ms\":" << milliseconds(99) << "}\n";
} catch (const std::exception& error) {
  std::cerr << "il_load: " << error.what() << '\n';
  return 1;
}
