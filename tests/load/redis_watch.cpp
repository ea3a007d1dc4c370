#include "listeners.hpp"

// Subscribers, which need a connection each. The place is Redis's HOST:PORT.
int main(int argc, char** argv) try {
  af::load::Audience audience({argv, argv + argc});
  const af::load::Listeners listeners(audience, audience.place, "SUBSCRIBE watched\r\n", ":1\r\n");
  // Its answers, a few bytes each, stay unread: the subscribers show that all went well.
  const af::load::Socket writer(audience.place);
  audience.perform([&](const std::string& value) {
    std::string command;
    af::load::add_command(command, {"PUBLISH", "watched", value});
    writer.send(command);
  });
} catch (const std::exception& error) {
  std::cerr << "redis_watch: " << error.what() << '\n';
  return 1;
}
