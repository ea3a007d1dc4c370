#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "support/temp_dir.hpp"

namespace af::test {

/// A real afd without a reconciler, on a free port of loopback that it keeps over restarts.
class AfdProcess {
 public:
  explicit AfdProcess(std::vector<std::string> arguments = {});
  AfdProcess(const AfdProcess&) = delete;
  AfdProcess& operator=(const AfdProcess&) = delete;
  ~AfdProcess() { kill(); }

  /// Returns once it listens.
  void start();
  void kill();
  void signal(int number) const;

  std::uint16_t port() const { return port_; }
  std::string url() const;
  std::string admin_token() const;
  std::filesystem::path data_folder() const { return folder_.path() / "data"; }

 private:
  TempDir folder_;
  std::vector<std::string> arguments_;
  std::uint16_t port_ = 0;
  pid_t process_ = 0;
};

/// Starts a program, with its standard error going to an existing file.
pid_t spawn(std::vector<std::string> words, const std::string& log);

/// Polls until the condition holds. Throws after a minute.
void wait_until(const std::function<bool()>& condition);

}  // namespace af::test
