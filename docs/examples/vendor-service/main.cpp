#include <unistd.h>

#include <atomic>
#include <csignal>
#include <iostream>

#include "monitor.hpp"

int main() try {
  sigset_t endings;
  sigemptyset(&endings);
  sigaddset(&endings, SIGINT);
  sigaddset(&endings, SIGTERM);
  sigprocmask(SIG_BLOCK, &endings, nullptr);

  // Swarm starts the service again, and a new snapshot mends whatever it has missed.
  std::atomic<bool> has_failed = false;
  const auto give_up = [&](const af::Error& error) {
    std::cerr << error.message << '\n';
    has_failed = true;
    kill(getpid(), SIGTERM);
  };
  // In a managed container, AF_URL, AF_TOKEN_FILE and AF_CA_FILE are all set.
  const Monitor monitor(af::Il(), give_up);
  std::cout << "watching Trips" << std::endl;
  int signal = 0;
  sigwait(&endings, &signal);
  return has_failed ? 1 : 0;
} catch (const af::Exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
