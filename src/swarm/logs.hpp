#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/loop.hpp"

namespace af::swarm {

struct LogLine {
  /// Since 1970, by the node's clock.
  Duration time{};
  bool is_error = false;
  std::string text;
};

/// Turns the body of a task's log, asked for with timestamps, into lines.
class LogDecoder {
 public:
  /// A task with a terminal has no frames, and only one stream.
  explicit LogDecoder(bool framed) : framed_(framed) {}

  /// The lines that these bytes complete.
  std::vector<LogLine> feed(std::string_view bytes);

 private:
  bool framed_;
  std::string unread_;
};

}  // namespace af::swarm
