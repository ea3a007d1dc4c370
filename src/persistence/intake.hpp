#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

#include "af/client.hpp"
#include "base/loop.hpp"

namespace af::persistence {

/// Hands a watch's updates from the library's thread to the one that writes files. While it is full the
/// watcher waits, and so in the end the watch pauses.
class Intake {
 public:
  void add(const Result<Update>& update);
  /// All that has come, after waiting up to `patience` for anything.
  std::vector<Result<Update>> take(Duration patience);
  /// While it is shut, what comes is dropped. It begins so.
  void set_open(bool is_open);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Result<Update>> updates_;
  std::size_t bytes_ = 0;
  bool is_open_ = false;
};

}  // namespace af::persistence
