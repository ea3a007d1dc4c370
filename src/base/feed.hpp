#pragma once

#include <functional>

#include "af/client.hpp"

namespace af {

/// A watch that stops while its consumer is behind, and later catches up from the IL's history. So a slow
/// consumer costs bounded memory, and misses nothing unless it is told to list again.
class Feed {
 public:
  /// With `relists`, the error `list_again` is followed by a new snapshot. `deliver` must not destroy this.
  Feed(Client& client, WatchRequest request, bool relists, Watcher deliver, std::function<bool()> is_behind)
      : client_(client),
        request_(std::move(request)),
        relists_(relists),
        deliver_(std::move(deliver)),
        is_behind_(std::move(is_behind)) {}
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;

  /// It begins so.
  bool is_paused() const { return state_ == State::paused; }
  bool has_ended() const { return state_ == State::ended; }
  /// Does nothing unless it is paused.
  void resume();

 private:
  enum class State { paused, live, ended };
  void take(const Result<Update>& update);

  Client& client_;
  WatchRequest request_;
  bool relists_;
  Watcher deliver_;
  std::function<bool()> is_behind_;
  State state_ = State::paused;
  /// Counts the watches that were given up. One that is still being set up has no handle to drop.
  std::uint64_t round_ = 0;
  Handle watch_;
};

/// Roughly the memory that an update keeps alive.
std::size_t backlog_bytes(const Update& update);

}  // namespace af
