#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "afd/daemon.hpp"
#include "afd/logging.hpp"
#include "afd/migrate.hpp"
#include "afd/restore.hpp"

int main(int argc, char** argv) {
  const auto settings = af::afd::read_settings(argc, argv);
  if (!settings) return settings.error();

  af::afd::set_up_logging(*settings);
  // Specs hold passwords, so nothing that afd writes is for other users.
  umask(077);
  // These come back as errors of the calls that cause them.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  try {
    if (!settings->restore_from.empty()) return af::afd::restore(*settings) ? 0 : 1;
    settings->migrate_to.empty() ? af::afd::run(*settings) : af::afd::migrate(*settings);
  } catch (const std::exception& error) {
    spdlog::critical("{}", error.what());
    return 1;
  }
  return 0;
}
