#include "reconcile/journal.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "reconcile/topics.hpp"

namespace af::reconcile {
namespace {

constexpr std::size_t events_kept = 5000;

}  // namespace

void Journal::open() {
  client_.list(topic::events, {}, [this](const Result<Listing>& stored) {
    keys_.clear();
    for (const EntryPtr& entry : stored->entries) keys_.push_back(entry->key);
    if (!keys_.empty()) last_number_ = parse_number<std::uint64_t>(keys_.back()).value_or(0);
  });
}

void Journal::add(const std::string& name, Revision revision, std::string_view what,
                  const std::string& message) {
  spdlog::info("{} {}{}{}", name, what, message.empty() ? "" : ": ", message);
  unwritten_.push_back(fmt::format(R"({{"Time":"{}","Name":{},"Revision":{},"Event":"{}","Message":{}}})",
                                   format_time(loop_.now()), json_string(name), revision, what,
                                   json_string(message)));
  if (!std::exchange(writing_, true)) loop_.post(lifetime_.guard([this] { flush(); }));
}

void Journal::flush() {
  writing_ = !unwritten_.empty();
  if (!writing_) return;
  Transaction transaction;
  std::vector<std::string> added;
  if (unwritten_.size() > events_kept) unwritten_.erase(unwritten_.begin(), unwritten_.end() - events_kept);
  for (std::string& line : std::exchange(unwritten_, {})) {
    transaction.put(topic::events, added.emplace_back(fmt::format("{:016}", ++last_number_)),
                    std::move(line));
  }
  const std::size_t dropped = std::max(keys_.size() + added.size(), events_kept) - events_kept;
  for (std::size_t i = 0; i < dropped; ++i) transaction.erase(topic::events, keys_[i]);
  // Lines that cannot be stored are still in the log, so they are not tried again.
  client_.commit(
      std::move(transaction), lifetime_.guard([this, added, dropped](const Result<Commit>& commit) {
        if (commit) {
          keys_.erase(keys_.begin(),
                      keys_.begin() + static_cast<std::ptrdiff_t>(std::min(dropped, keys_.size())));
          keys_.insert(keys_.end(), added.begin(), added.end());
        }
        flush();
      }));
}

}  // namespace af::reconcile
