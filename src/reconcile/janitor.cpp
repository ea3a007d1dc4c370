#include "reconcile/janitor.hpp"

#include "reconcile/claims.hpp"
#include "reconcile/revise.hpp"
#include "reconcile/topics.hpp"
#include "reconcile/trial.hpp"

namespace af::reconcile {

void Janitor::sweep() {
  for (const auto& [name, dossier] : catalog_.services()) {
    const Stamp& deleted = dossier.record.tombstone.at;
    if (dossier.desired || dossier.status || deleted == Stamp{} ||
        loop_.now() - Time(Time::duration(deleted.time)) < removed_services_kept) {
      continue;
    }
    Transaction forget;
    forget.require(topic::desired, name, Condition::absent)
        .require(topic::records, name, dossier.record_revision)
        .erase(topic::test_results, trial_key(name))
        .erase(topic::claims, claim_key(spec::name_of(spec::Kind::service), name));
    dossier.record.homes.empty()
        ? forget.erase(topic::records, name)
        : forget.put(topic::records, name, to_text(Record{.homes = dossier.record.homes}));
    client_.list(topic::history, {history_prefix(name)},
                 [&client = client_, forget](const Result<Listing>& history) mutable {
                   for (const EntryPtr& entry : history->entries) forget.erase(topic::history, entry->key);
                   // If this fails, the next sweep meets the same record.
                   client.commit(std::move(forget), [](const auto&) {});
                 });
  }
  timer_ = loop_.after(std::chrono::hours(1), [this] { sweep(); });
}

}  // namespace af::reconcile
