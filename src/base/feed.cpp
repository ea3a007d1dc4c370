#include "base/feed.hpp"

namespace af {

void Feed::resume() {
  if (state_ != State::paused) return;
  state_ = State::live;
  const std::uint64_t round = round_;
  Handle watch = client_.watch(request_, [this, round](const Result<Update>& update) {
    if (round == round_) take(update);
  });
  if (round == round_) watch_ = std::move(watch);
}

void Feed::take(const Result<Update>& update) {
  if (update && (update->snapshot || !is_behind_())) {
    request_.after = update->cursor;
    return deliver_(update);
  }
  ++round_;
  const Handle ended = std::exchange(watch_, nullptr);
  const bool goes_on = update || (relists_ && update.error().code == Code::list_again);
  state_ = goes_on ? State::paused : State::ended;
  if (update) return;
  request_.after.reset();
  deliver_(update);
  resume();
}

std::size_t backlog_bytes(const Update& update) {
  std::size_t bytes = sizeof(Update);
  for (const Event& event : update.events) {
    bytes += sizeof(Entry) + sizeof(Event) + event.entry->key.size() + event.entry->value.size();
  }
  return bytes;
}

}  // namespace af
