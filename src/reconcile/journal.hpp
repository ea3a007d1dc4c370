#pragma once

#include <deque>
#include <string>
#include <vector>

#include "base/loop.hpp"

namespace af::reconcile {

/// Says what the reconciler did and why, in the log and in `AFEvents`, which keeps the latest lines.
class Journal {
 public:
  Journal(Loop& loop, Client& client) : loop_(loop), client_(client) {}

  /// Reads what is stored, to go on after it. The client must answer at once, as the in-process one does.
  void open();

  /// `what` is one word: a call to the engine, or a new state.
  void add(const std::string& name, Revision revision, std::string_view what, const std::string& message);

 private:
  void flush();

  Loop& loop_;
  Client& client_;
  /// The keys that are stored, oldest first.
  std::deque<std::string> keys_;
  std::uint64_t last_number_ = 0;
  std::vector<std::string> unwritten_;
  bool writing_ = false;
  Lifetime lifetime_;
};

}  // namespace af::reconcile
