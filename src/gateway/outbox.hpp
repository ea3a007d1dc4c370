#pragma once

#include <deque>
#include <string>

#include "wire/frames.hpp"

namespace af::gateway {

/// The answers that a connection has yet to send, in order. A listing or snapshot stays as pointers into the
/// IL, and is spelt out part by part as the client takes it.
class Outbox {
 public:
  /// `fill` gets the answer, which has its id.
  template <class Fill>
  void add(std::uint64_t id, Fill fill) {
    if (pieces_.empty() || pieces_.back().is_long() || pieces_.back().frames.size() >= part_bytes) {
      pieces_.emplace_back();
    }
    auto& answer = scratch_.fresh<wire::Answer>();
    answer.set_id(id);
    fill(answer);
    std::string& frames = pieces_.back().frames;
    const std::size_t before = frames.size();
    wire::append_frame(answer, frames);
    bytes_ += frames.size() - before;
  }
  void add_listing(std::uint64_t id, Listing listing);
  /// With `may_refer`, one that equals the last is not spelt out again.
  void add_update(std::uint64_t id, const Update& update, bool may_refer);

  /// The next whole frames; none if there is nothing to send.
  std::string take();

  /// Of the frames that are spelt out, and of long updates.
  std::size_t bytes() const { return bytes_; }
  /// Of the pointers of listings and snapshots.
  std::size_t pinned_bytes() const { return pinned_bytes_; }

 private:
  static constexpr std::size_t part_bytes = 128 << 10;

  /// Frames, or one long answer.
  struct Piece {
    std::string frames;
    std::uint64_t id = 0;
    Listing listing;
    Update update;
    std::size_t next = 0;
    std::size_t weight = 0;
    bool is_long() const { return id != 0; }
  };

  /// The one event of the last update, if that was such a one.
  std::weak_ptr<const Entry> last_entry_;
  std::deque<Piece> pieces_;
  std::size_t bytes_ = 0;
  std::size_t pinned_bytes_ = 0;
  wire::Scratch scratch_;
};

}  // namespace af::gateway
