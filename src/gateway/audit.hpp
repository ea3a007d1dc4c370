#pragma once

#include <deque>
#include <map>

#include "gateway/caller.hpp"

namespace af::gateway {

/// Writes refusals to `AFAudit`, copies all its lines to the log, and keeps it bounded. Changes of rights
/// get there in their own transactions.
class Audit {
 public:
  static constexpr std::size_t lines_kept = 10'000;
  /// For each principal; and for each address, of those without a token.
  static constexpr int refusals_a_second = 20;

  Audit(Loop& loop, il::Store& store);
  void add(const Refusal& refusal);

 private:
  void write(const Refusal& refusal);
  void note(const Update& update);
  void end_second();

  Loop& loop_;
  std::unique_ptr<Client> client_;
  const il::Store& store_;
  /// Makes keys differ from those of other runs and nodes.
  std::string mark_;
  std::uint64_t written_ = 0;
  std::map<std::pair<std::string, std::string>, int> this_second_;
  /// By sort, oldest first.
  std::map<std::string, std::deque<std::string>> keys_;
  Handle timer_;
  Handle watch_;
};

}  // namespace af::gateway
