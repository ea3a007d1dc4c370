#include <deque>

#include "socket.hpp"

// The place is Redis's HOST:PORT. One pipelined connection is its fastest client.
int main(int argc, char** argv) try {
  af::load::Work work({argv, argv + argc});
  af::load::Socket socket(work.place);
  std::deque<std::pair<std::string, af::load::Clock::time_point>> waiting;
  std::string commands;
  const auto add = [&] {
    const std::string& key = waiting.emplace_back(work.next_key(), af::load::Clock::now()).first;
    work.writes ? af::load::add_command(commands, {"SET", key, work.next_value(key)})
                : af::load::add_command(commands, {"GET", key});
  };
  const std::string head = work.writes ? "+OK" : "$" + std::to_string(work.value.size()) + "\r\n";
  const std::size_t size = head.size() + (work.writes ? 0 : work.value.size()) + 2;

  af::load::Tally tally(work.seconds);
  while (waiting.size() < work.lanes) add();
  while (!waiting.empty()) {
    if (!commands.empty()) socket.send(commands);
    commands.clear();
    af::load::require(socket.receive(), "Redis closed the connection");
    std::string_view rest = socket.received;
    for (; rest.size() >= head.size(); rest.remove_prefix(size)) {
      af::load::require(rest.starts_with(head), "Redis gave an error, or no value");
      if (rest.size() < size) break;
      const auto& [key, sent] = waiting.front();
      const bool is_right = work.writes || work.is_value_of(key, rest.substr(head.size(), work.value.size()));
      if (tally.add(sent, is_right)) add();
      waiting.pop_front();
    }
    socket.received.erase(0, socket.received.size() - rest.size());
  }
  tally.print();
} catch (const std::exception& error) {
  std::cerr << "redis_load: " << error.what() << '\n';
  return 1;
}
