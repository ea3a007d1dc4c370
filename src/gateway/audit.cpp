#include "gateway/audit.hpp"

#include <spdlog/spdlog.h>

#include "base/crypto.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace af::gateway {

Audit::Audit(Loop& loop, il::Store& store)
    : loop_(loop),
      client_(store.connect({"afd", il::Role::system})),
      store_(store),
      mark_(random_hex(4)),
      watch_(client_->watch({{il::audit_topic}}, [this](const Result<Update>& update) { note(*update); })) {}

void Audit::add(const Refusal& refusal) {
  constexpr std::size_t most_addresses = 20;
  const bool by_address = refusal.who.empty() &&
                          (this_second_.size() < most_addresses || this_second_.contains({"", refusal.peer}));
  if (this_second_.empty()) timer_ = loop_.after(std::chrono::seconds(1), [this] { end_second(); });
  if (++this_second_[{refusal.who, by_address ? refusal.peer : ""}] <= refusals_a_second) write(refusal);
}

void Audit::end_second() {
  for (const auto& [source, count] : std::exchange(this_second_, {})) {
    if (count <= refusals_a_second) continue;
    write({source.first, source.second, fmt::format("{} more requests", count - refusals_a_second),
           "Too many to list."});
  }
}

void Audit::write(const Refusal& refusal) {
  const std::string line = dump({{"Time", format_time(loop_.now())},
                                 {"Who", refusal.who},
                                 {"From", refusal.peer},
                                 {"Event", "Refused"},
                                 {"What", printable(refusal.what.substr(0, 300))},
                                 {"Detail", printable(refusal.why.substr(0, 500))}});
  const std::string key =
      fmt::format("{}{:016}.{:012}.{}", il::audit_of_refusals, store_.cursor().revision, ++written_, mark_);
  client_->commit(Transaction{}.put(il::audit_topic, key, line), [line](const Result<Commit>& commit) {
    if (!commit) spdlog::warn("audit, not stored: {}", line);
  });
}

void Audit::note(const Update& update) {
  Transaction trim;
  for (const Event& event : update.events) {
    if (event.kind != Event::Kind::put) continue;
    if (!update.snapshot) spdlog::info("audit: {}", printable(event.entry->value));
    const std::string& key = event.entry->key;
    std::deque<std::string>& keys = keys_[key.substr(0, key.find('/'))];
    keys.push_back(key);
    if (keys.size() <= lines_kept || trim.operations.size() == limit::operations) continue;
    trim.erase(il::audit_topic, std::move(keys.front()));
    keys.pop_front();
  }
  // If this fails, the next start meets the same lines.
  if (!trim.operations.empty()) client_->commit(std::move(trim), [](const auto&) {});
}

}  // namespace af::gateway
