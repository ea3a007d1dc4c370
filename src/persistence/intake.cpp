#include "persistence/intake.hpp"

#include "base/feed.hpp"

namespace af::persistence {

void Intake::add(const Result<Update>& update) {
  constexpr std::size_t most_bytes = std::size_t{8} << 20;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return bytes_ < most_bytes; });
  if (!is_open_) return;
  bytes_ += update ? backlog_bytes(*update) : 0;
  updates_.push_back(update);
  if (updates_.size() == 1) changed_.notify_all();
}

std::vector<Result<Update>> Intake::take(Duration patience) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [&] { return !updates_.empty(); });
  bytes_ = 0;
  changed_.notify_all();
  return std::exchange(updates_, {});
}

void Intake::set_open(bool is_open) {
  const std::lock_guard lock(mutex_);
  is_open_ = is_open;
  updates_.clear();
  bytes_ = 0;
  changed_.notify_all();
}

}  // namespace af::persistence
