#include "support/afd_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "base/files.hpp"
#include "base/text.hpp"

namespace af::test {

pid_t spawn(std::vector<std::string> words, const std::string& log) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_APPEND, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  pid_t process = 0;
  const int failure = posix_spawnp(&process, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw std::system_error(failure, std::generic_category(), words[0]);
  return process;
}

AfdProcess::AfdProcess(std::vector<std::string> arguments) : arguments_(std::move(arguments)) {
  start();
}

void AfdProcess::start() {
  std::vector<std::string> words = {
      std::string(AF_BIN_DIR) + "/afd",    "--no-reconcile", "--data-dir", data_folder(), "--listen",
      "127.0.0.1:" + std::to_string(port_)};
  words.insert(words.end(), arguments_.begin(), arguments_.end());
  const std::string log = folder_.write("log", "");
  process_ = spawn(std::move(words), log);
  wait_until([&] {
    const std::string text = read_file(log).value();
    if (contains(text, "critical")) throw std::runtime_error(text);
    if (!contains(text, "listening on") || !text.ends_with('\n')) return false;
    port_ = static_cast<std::uint16_t>(std::stoi(text.substr(text.find("127.0.0.1:") + 10)));
    return true;
  });
}

void AfdProcess::kill() {
  if (process_ == 0) return;
  signal(SIGKILL);
  waitpid(std::exchange(process_, 0), nullptr, 0);
}

void AfdProcess::signal(int number) const {
  if (process_ != 0) ::kill(process_, number);
}

std::string AfdProcess::url() const {
  return "http://127.0.0.1:" + std::to_string(port_);
}

std::string AfdProcess::admin_token() const {
  return std::string(trim(read_file(data_folder() / "admin.token").value()));
}

void wait_until(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error("the condition did not come to hold");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace af::test
