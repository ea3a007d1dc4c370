#include "service/runtime.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iostream>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace af::service {
namespace {

constexpr auto longest_silence = std::chrono::minutes(5);

/// In memory, so that a full disk can be reported; and a container's own. Empty outside of one.
std::string health_file() {
  return environment("AF_HEALTH_FILE");
}

int check_health() {
  const auto text = read_file(health_file(), 1 << 16);
  const std::size_t space = text ? text->find(' ') : 0;
  const std::string trouble = !text ? "It is starting."
                              : now() - parse_time(text->substr(0, space)) > longest_silence
                                  ? "It hangs."
                                  : text->substr(space + 1);
  std::cout << (trouble.empty() ? "ok" : trouble) << '\n';
  return trouble.empty() ? 0 : 1;
}

}  // namespace

std::string setting(std::string_view name, std::string otherwise) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view value = trim(text.substr(text.find('=') + 1));
    if (equal_ignoring_case(text.substr(0, text.find('=')), name) && !value.empty()) {
      return std::string(value);
    }
  }
  return otherwise;
}

Duration duration_setting(std::string_view name, const std::string& otherwise) {
  const std::string text = setting(name, otherwise);
  const auto duration = parse_long_duration(text);
  if (duration && *duration > Duration{}) return *duration;
  throw std::runtime_error(fmt::format("{} is a duration such as 90s, 12h or 7d, not {}", name, quote(text)));
}

Time now() {
  return std::chrono::floor<Time::duration>(std::chrono::system_clock::now());
}

void report_health(const std::string& trouble) {
  const std::string file = health_file();
  if (file.empty()) return;
  std::ofstream(file + ".new") << format_time(now()) << ' ' << trouble;
  std::rename((file + ".new").c_str(), file.c_str());
}

int run(const std::string& program, bool checks_health,
        const std::function<void(const AwaitSignal&)>& serve) {
  if (checks_health) return check_health();
  spdlog::set_default_logger(spdlog::stderr_color_mt(program));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v", spdlog::pattern_time_type::utc);
  umask(077);
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t endings;
  sigemptyset(&endings);
  sigaddset(&endings, SIGINT);
  sigaddset(&endings, SIGTERM);
  sigprocmask(SIG_BLOCK, &endings, nullptr);
  bool has_come = false;
  const AwaitSignal await = [&](Duration patience) {
    const timespec wait{patience / std::chrono::seconds(1), (patience % std::chrono::seconds(1)).count()};
    return has_come = has_come || sigtimedwait(&endings, nullptr, &wait) > 0;
  };
  try {
    serve(await);
    return 0;
  } catch (const std::exception& error) {
    spdlog::critical("{}", printable(error.what()));
    return 1;
  }
}

}  // namespace af::service
