#pragma once

#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "af/il.hpp"
#include "base/json.hpp"

namespace af::scenario {

/// What a scenario needs beside the IL. Any thread may call it.
class Platform {
 public:
  virtual ~Platform() = default;

  /// A call of afd's REST API.
  virtual Result<Json> ask(const std::string& method, const std::string& path, const std::string& body) = 0;
  /// Kills one instance, and gives afd's answer. Unlike a call, it is never repeated.
  virtual Result<Json> kill(const std::string& service) = 0;
  /// Gives a service's last lines and, with `follows`, the next ones until it is stopped.
  virtual Result<> read_log(const std::string& service, std::size_t last, bool follows,
                            const std::stop_token& stop,
                            const std::function<void(const std::string&)>& on_line) = 0;
  /// Of any URL, and without afd's token. The body is empty and the status 0 if nothing answers.
  virtual std::pair<int, std::string> fetch(const std::string& url) = 0;
};

struct World {
  Il il;
  Platform& platform;
  /// Variables that lead a program to the IL.
  std::map<std::string, std::string> contact;
  /// False for an IL that has no swarm behind it.
  bool can_deploy = true;
  /// Ctrl-C.
  std::stop_token interruption;
};

}  // namespace af::scenario
