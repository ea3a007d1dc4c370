#include <map>

#include "base/feed.hpp"
#include "client/changing.hpp"
#include "client/core.hpp"

namespace af {

/// It is fed on the client's own thread, ahead of the answer to a write.
struct View::Copy : client::Changing {
  void take(const Result<Update>& update) {
    if (!update && update.error().code == Code::list_again) return;
    const auto lock = change();
    if (!update) {
      status = update.error();
      return;
    }
    cursor = update->cursor;
    if (update->snapshot) entries.clear();
    for (const Event& event : update->events) {
      if (event.kind == Event::Kind::drop) entries.clear();
      if (event.kind == Event::Kind::put) {
        entries.insert_or_assign(entries.end(), event.entry->key, event.entry);
      } else {
        entries.erase(event.entry->key);
      }
    }
  }

  Cursor cursor;
  std::map<std::string, EntryPtr> entries;
  /// Only for the client's thread.
  std::optional<Feed> feed;
};

Result<View> View::open(const Il& il, const std::string& topic) {
  View view;
  view.copy_ = std::make_shared<Copy>();
  view.watch_ = on_release(
      [core = il.core_, copy = view.copy_] { core->io->loop().post([copy] { copy->feed.reset(); }); });
  // Answers come in order, so the snapshot is there once the list is. That also has a time-out, and says if
  // there is no such topic.
  const auto listed =
      il.core_->wait_for<Listing>([topic, copy = view.copy_.get()](Client& client, Done<Listing> done) {
        copy->feed.emplace(
            client, WatchRequest{{topic}}, true, [copy](const Result<Update>& update) { copy->take(update); },
            [] { return false; });
        copy->feed->resume();
        client.list(topic, {.limit = 0}, std::move(done));
      });
  if (!listed) return listed.error();
  if (auto watched = view.status(); !watched) return watched.error();
  return view;
}

EntryPtr View::get(const std::string& key) const {
  const std::lock_guard lock(copy_->mutex);
  const auto found = copy_->entries.find(key);
  return found == copy_->entries.end() ? nullptr : found->second;
}

Listing View::list() const {
  const std::lock_guard lock(copy_->mutex);
  Listing listing{copy_->cursor};
  listing.entries.reserve(copy_->entries.size());
  for (const auto& [key, entry] : copy_->entries) listing.entries.push_back(entry);
  return listing;
}

Result<> View::wait_until(const std::function<bool()>& condition, std::chrono::milliseconds patience) const {
  return copy_->wait_until(condition, patience);
}

Result<> View::status() const {
  const std::lock_guard lock(copy_->mutex);
  return copy_->status;
}

}  // namespace af
