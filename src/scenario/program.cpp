#include "scenario/program.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"

namespace af::scenario {
namespace {

constexpr std::size_t lines_kept = 10'000;
constexpr std::size_t longest_line = 16 << 10;

Monitor<std::set<pid_t>>& groups() {
  static Monitor<std::set<pid_t>> all;
  return all;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

/// Gives an error number.
int spawn(pid_t& process, std::vector<std::string> command, std::vector<std::string> variables,
          const std::filesystem::path& folder, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const int failure = posix_spawnp(&process, command[0].c_str(), &actions, &attributes,
                                   pointers_to(command).data(), pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return failure;
}

void add_lines(std::string& begun, bool is_last, Program::Life& life) {
  std::string_view rest = begun;
  while (contains(rest, "\n") || rest.size() > longest_line || (is_last && !rest.empty())) {
    const std::string_view line = rest.substr(0, std::min(rest.find('\n'), longest_line));
    rest.remove_prefix(line.size() + (rest.substr(line.size()).starts_with('\n') ? 1 : 0));
    life.lines.emplace_back(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
    ++life.lines_printed;
    if (life.lines.size() > lines_kept) life.lines.pop_front();
  }
  begun.erase(0, begun.size() - rest.size());
}

}  // namespace

Program::Program(std::vector<std::string> command, std::map<std::string, std::string> variables,
                 const std::filesystem::path& folder) {
  variables.merge(whole_environment());
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(std::string(name).append("=").append(value));
  const std::string name = command[0];
  std::array<int, 2> ends{-1, -1};
  const int failure = pipe2(ends.data(), O_CLOEXEC) == 0
                          ? spawn(process_, std::move(command), std::move(entries), folder, ends[1])
                          : errno;
  close(ends[1]);
  if (failure != 0) {
    close(ends[0]);
    throw Exception({Code::unavailable, "Cannot start " + quote(name) + ": " + std::strerror(failure) + "."});
  }
  groups().change([this](auto& all) { all.insert(process_); });
  tender_ = std::jthread([this, output = ends[0]](const std::stop_token& stop) { tend(stop, output); });
}

Program::~Program() {
  // It has not been reaped, so its id is still its own.
  kill(-process_, SIGKILL);
  tender_ = {};
  groups().change([this](auto& all) { all.erase(process_); });
  waitpid(process_, nullptr, 0);
}

void Program::tend(const std::stop_token& stop, int output) {
  std::string begun;
  std::array<char, longest_line> block{};
  bool is_open = true;
  for (bool has_ended = false; !stop.stop_requested() && (is_open || !has_ended);) {
    // A child of it may keep the pipe open, so its end is asked for by itself: before reading, to miss no
    // line.
    siginfo_t end{};
    const bool ends = !has_ended &&
                      waitid(P_PID, process_, &end, WEXITED | WNOWAIT | (is_open ? WNOHANG : 0)) == 0 &&
                      end.si_pid != 0;
    pollfd waiting{output, POLLIN};
    for (int patience = ends ? 0 : 50, blocks = 0; is_open && blocks < 64 && poll(&waiting, 1, patience) > 0;
         patience = 0, ++blocks) {
      const ssize_t size = ::read(output, block.data(), block.size());
      is_open = size > 0;
      begun.append(block.data(), is_open ? size : 0);
      life.change([&](Life& now) { add_lines(begun, !is_open, now); });
    }
    has_ended |= ends;
    if (ends) {
      life.change([&](Life& now) { now.exit_code = end.si_status + (end.si_code == CLD_EXITED ? 0 : 128); });
    }
  }
  close(output);
}

void Program::kill_all() {
  groups().read([](const auto& all) {
    for (const pid_t group : all) kill(-group, SIGKILL);
  });
}

std::optional<int> Program::exit_code() const {
  return life.read([](const Life& now) { return now.exit_code; });
}

bool Program::end_with(int signal, Duration patience) {
  kill(-process_, signal);
  return life.await({}, patience, [](const Life& now) { return now.exit_code.has_value(); });
}

}  // namespace af::scenario
