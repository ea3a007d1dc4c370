#include "gateway/outbox.hpp"

#include "base/feed.hpp"
#include "il/state.hpp"

namespace af::gateway {
namespace {

/// These encode from `next` on until they have `room` bytes, and return where they stopped.
std::size_t encode_some(const Listing& listing, std::size_t next, std::size_t room, wire::Answer& answer) {
  wire::Listing& out = *answer.mutable_listing();
  wire::encode(listing.cursor, *out.mutable_cursor());
  for (std::size_t bytes = 0; next < listing.entries.size() && bytes < room; ++next) {
    wire::encode(*listing.entries[next], *out.add_entries());
    bytes += il::weight_of(*listing.entries[next]);
  }
  answer.set_more(next < listing.entries.size());
  return next;
}

std::size_t encode_some(const Update& update, std::size_t next, std::size_t room, wire::Answer& answer) {
  wire::Update& out = *answer.mutable_update();
  wire::encode(update.cursor, *out.mutable_cursor());
  out.set_snapshot(update.snapshot);
  for (std::size_t bytes = 0; next < update.events.size() && bytes < room; ++next) {
    wire::encode(update.events[next], *out.add_events());
    bytes += il::weight_of(*update.events[next].entry);
  }
  answer.set_more(next < update.events.size());
  return next;
}

}  // namespace

void Outbox::add_listing(std::uint64_t id, Listing listing) {
  std::size_t next = 0;
  add(id, [&](wire::Answer& answer) { next = encode_some(listing, 0, part_bytes, answer); });
  if (next == listing.entries.size()) return;
  const std::size_t weight = listing.entries.size() * sizeof(EntryPtr);
  pinned_bytes_ += weight;
  pieces_.push_back({.id = id, .listing = std::move(listing), .next = next, .weight = weight});
}

void Outbox::add_update(std::uint64_t id, const Update& update, bool may_refer) {
  // An entry belongs to one event of one transaction.
  const bool is_single = update.events.size() == 1 && !update.snapshot;
  const EntryPtr* entry = is_single ? &update.events[0].entry : nullptr;
  if (may_refer && is_single && !last_entry_.owner_before(*entry) && !entry->owner_before(last_entry_)) {
    return add(id, [](wire::Answer& answer) { answer.set_same_update(true); });
  }
  last_entry_ = is_single ? *entry : nullptr;
  std::size_t next = 0;
  add(id, [&](wire::Answer& answer) { next = encode_some(update, 0, part_bytes, answer); });
  if (next == update.events.size()) return;
  const std::size_t weight = update.snapshot ? update.events.size() * sizeof(Event) : backlog_bytes(update);
  (update.snapshot ? pinned_bytes_ : bytes_) += weight;
  pieces_.push_back({.id = id, .update = update, .next = next, .weight = weight});
}

std::string Outbox::take() {
  if (pieces_.empty()) return {};
  Piece& piece = pieces_.front();
  std::string frames = std::move(piece.frames);
  bytes_ -= frames.size();
  if (piece.is_long()) {
    const bool is_listing = !piece.listing.entries.empty();
    auto& answer = scratch_.fresh<wire::Answer>();
    answer.set_id(piece.id);
    piece.next = is_listing ? encode_some(piece.listing, piece.next, part_bytes, answer)
                            : encode_some(piece.update, piece.next, part_bytes, answer);
    wire::append_frame(answer, frames);
    if (answer.more()) return frames;
    (is_listing || piece.update.snapshot ? pinned_bytes_ : bytes_) -= piece.weight;
  }
  pieces_.pop_front();
  return frames;
}

}  // namespace af::gateway
