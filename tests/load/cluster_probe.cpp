#include <iostream>
#include <mutex>
#include <thread>

#include "af/il.hpp"

// A client of the library for the cluster's tests. It prints what it sees until its input is closed.
namespace {

void say(const std::string& line) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  std::cout << line << '\n' << std::flush;
}

void await_end() {
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
}

void watch(af::Il& il, const std::string& topic) {
  const af::Handle handle = il.watch({{topic}}, [](const af::Result<af::Update>& update) {
    if (!update) return say("error: " + update.error().message);
    if (update->snapshot) return say("synced");
    for (const af::Event& event : update->events) {
      const af::Entry& entry = *event.entry;
      if (event.kind == af::Event::Kind::put) {
        say(std::to_string(entry.revision) + " " + entry.key + " " + entry.value);
      }
    }
  });
  await_end();
}

void increment(af::Il& il, const std::string& topic, const std::string& key) {
  const auto entry = il.get(topic, key);
  if (!entry && entry.error().code != af::Code::not_found) return say("error: " + entry.error().message);
  const std::string next = std::to_string(entry ? std::stoll((*entry)->value) + 1 : 1);
  const auto put = il.put_if(topic, key, next, entry ? (*entry)->revision : af::Condition::absent);
  if (put || put.error().code != af::Code::condition_failed) {
    say(put ? "ok " + next : "error: " + put.error().message);
  }
}

void count(af::Il& il, const std::string& topic, const std::string& key, int lanes) {
  std::vector<std::jthread> threads(lanes);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) increment(il, topic, key);
    });
  }
  await_end();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  af::Il il;
  words.at(1) == "watch" ? watch(il, words.at(2))
                         : count(il, words.at(2), words.at(3), std::stoi(words.at(4)));
} catch (const std::exception& error) {
  std::cerr << "cluster_probe watch TOPIC | count TOPIC KEY LANES: " << error.what() << '\n';
  return 2;
}
