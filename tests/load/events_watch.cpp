#include "il_writer.hpp"
#include "listeners.hpp"

// Watchers of server-sent events, which need a connection each.
int main(int argc, char** argv) try {
  af::load::Audience audience({argv, argv + argc});
  const af::Options options = af::Options::from_environment();
  const std::string request = "GET /" + audience.place +
                              "/events?key=watched HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer " +
                              options.token + "\r\n\r\n";
  const af::load::Listeners listeners(audience, options.urls.at(0), request, "synced");
  af::load::perform_through_library(audience);
} catch (const std::exception& error) {
  std::cerr << "events_watch: " << error.what() << '\n';
  return 1;
}
