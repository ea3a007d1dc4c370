#pragma once

#include <sys/types.h>

#include <deque>
#include <filesystem>
#include <map>
#include <optional>
#include <thread>

#include "scenario/monitor.hpp"

namespace af::scenario {

/// A program that a scenario has started, in a process group of its own. The group is killed with this.
class Program {
 public:
  struct Life {
    /// The last of what it has printed, on either stream.
    std::deque<std::string> lines;
    std::size_t lines_printed = 0;
    /// Once it has ended; 128 and the number of a signal.
    std::optional<int> exit_code;
  };

  /// Throws an `Exception` if it cannot be started.
  Program(std::vector<std::string> command, std::map<std::string, std::string> variables,
          const std::filesystem::path& folder);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  /// For a process that is about to leave without a teardown.
  static void kill_all();
  /// Nothing while it runs.
  std::optional<int> exit_code() const;
  /// Returns false if it has not ended in time.
  bool end_with(int signal, Duration patience);

  Monitor<Life> life;

 private:
  void tend(const std::stop_token& stop, int output);

  pid_t process_ = 0;
  std::jthread tender_;
};

}  // namespace af::scenario
