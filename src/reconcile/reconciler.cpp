#include "reconcile/reconciler.hpp"

#include "reconcile/inquiries.hpp"
#include "reconcile/topics.hpp"
#include "reconcile/trial.hpp"

namespace af::reconcile {
namespace {

/// So many passes take a few milliseconds, and then clients get their turn on the loop.
constexpr int passes_per_turn = 16;

bool is_inquiry(const Action& action) {
  return std::holds_alternative<CheckImage>(action) || std::holds_alternative<ReadLog>(action);
}

Revision revision_in(const Dossier& dossier) {
  return dossier.desired ? dossier.desired->blueprint.revision : dossier.record.tombstone.at.revision;
}

}  // namespace

Reconciler::Reconciler(Loop& loop, Client& client, Catalog& catalog, swarm::Engine& engine,
                       ReconcilerOptions options, std::function<void()> on_ready)
    : loop_(loop),
      client_(client),
      catalog_(catalog),
      engine_(engine),
      options_(std::move(options)),
      on_ready_(std::move(on_ready)),
      journal_(loop, client),
      observer_(loop, engine, options_.observer,
                [this](const swarm::Observer::Changes& changes) { on_swarm_change(changes); }),
      writer_(engine, options_.confirm),
      objects_(loop, client, writer_, catalog, observer_, journal_, [this] { touch_all(); }) {
  catalog_.on_change([this](const Catalog::Changes& changes) { on_catalog_change(changes); });
  if (!options_.confirm) lead(true);
}

void Reconciler::lead(bool leads) {
  if (std::exchange(leads_, leads) == leads) return;
  janitor_.reset();
  if (leads) {
    journal_.open();
    janitor_.emplace(loop_, client_, catalog_);
    // The last leader may have seen more than this node has, and states must not go back.
    if (observer_.is_synced()) observer_.resync();
  }
  objects_.lead(leads);
  touch_all();
  report_if_ready();
}

Reconciler::~Reconciler() {
  catalog_.on_change(nullptr);
}

View Reconciler::view_of(const std::string& name) const {
  static const Notes no_notes;
  const auto work = work_.find(name);
  const swarm::Service* live = observer_.snapshot().service(name);
  return {name,
          catalog_,
          observer_.snapshot(),
          observer_.fault(),
          work == work_.end() ? no_notes : work->second.notes,
          objects_.notes(),
          loop_.now(),
          observer_.confirmed_at(live != nullptr ? live->id : ""),
          !observer_.is_rereading(name)};
}

void Reconciler::on_catalog_change(const Catalog::Changes& changes) {
  for (const std::string& name : changes.revised) {
    if (const swarm::Service* live = observer_.snapshot().service(name)) observer_.reread(name, live->id);
  }
  for (const std::string& name : changes.names) {
    touch(name);
    for (const std::string& other : catalog_.dependents(name)) touch(other);
    for (const auto& [runner, service] : runners_) {
      if (service == name) touch(runner);
    }
  }
  if (changes.objects) {
    // A secret is made in the swarm before it is declared, and its event may still be on the way.
    observer_.reread_objects();
    touch_all();
  } else if (!catalog_.retired().empty()) {
    objects_.touch(std::chrono::milliseconds(200));
  }
}

void Reconciler::on_swarm_change(const swarm::Observer::Changes& changes) {
  if (changes.everything && options_.on_node_address) options_.on_node_address(engine_.node_address());
  if (changes.everything) touch_all();
  for (const std::string& name : changes.names) {
    touch(name);
    note_runner(name);
    for (const std::string& other : catalog_.dossier(name).record.tombstone.depends_on) touch(other);
  }
  if (changes.objects) {
    objects_.touch();
  } else if (!changes.names.empty() && (!catalog_.retired().empty() || objects_.has_spare_credentials())) {
    objects_.touch(std::chrono::milliseconds(200));
  }
  report_if_ready();
}

void Reconciler::note_runner(const std::string& name) {
  const swarm::Service* runner = observer_.snapshot().service(name);
  const std::string service = runner != nullptr ? tested_by(*runner, catalog_.il_id()) : "";
  if (!service.empty()) runners_[name] = service;
  const auto known = runners_.find(name);
  if (known == runners_.end()) return;
  touch(known->second);
  if (service.empty()) runners_.erase(known);
}

void Reconciler::touch_all() {
  for (const auto& [runner, service] : runners_) touch(runner);
  for (const auto& [name, dossier] : catalog_.services()) touch(name);
  for (const auto& [name, service] : observer_.snapshot().services) {
    if (service.owner == catalog_.il_id()) touch(name);
  }
}

void Reconciler::touch(const std::string& name) {
  if (std::exchange(work_[name].queued, true)) return;
  queue_.push_back(name);
  run_queue_soon();
}

void Reconciler::run_queue_soon() {
  if (!std::exchange(queue_running_, true)) loop_.post(lifetime_.guard([this] { run_queue(); }));
}

void Reconciler::run_queue() {
  for (int i = 0; i < passes_per_turn && !queue_.empty(); ++i) {
    const std::string name = std::move(queue_.front());
    queue_.pop_front();
    Work& work = work_[name];
    work.queued = false;
    pass(name, work);
    const Dossier& dossier = catalog_.dossier(name);
    if (!dossier.desired && !dossier.status && !work.is_busy() && !work.blind && !work.queued &&
        !work.timer) {
      work_.erase(name);
    }
  }
  admit_waiting(writes_);
  admit_waiting(inquiries_);
  queue_running_ = !queue_.empty();
  if (queue_running_) loop_.post(lifetime_.guard([this] { run_queue(); }));
  report_if_ready();
}

void Reconciler::pass(const std::string& name, Work& work) {
  if (leads_ != true) {
    work.timer = nullptr;
    work.blind = false;
    return observer_.unfollow(name);
  }
  // Wherever this returns early, the end of what it waits for brings the name back.
  if (!observer_.is_synced() && !observer_.fault()) return;
  // A call may hang for long on an engine that has gone, and the state must say so meanwhile.
  if (work.storing || (work.calling && !observer_.fault())) return;
  work.blind = work.blind && observer_.is_rereading(name);
  if (work.blind && observer_.is_synced()) return;

  const Dossier& dossier = catalog_.dossier(name);
  if (std::exchange(work.revision, revision_in(dossier)) != revision_in(dossier)) {
    work.notes = {};
    work.attempts = {};
  }
  const View view = view_of(name);
  Decision decision = decide(view);
  const bool needs_write = decision.action.index() != 0 && !is_inquiry(decision.action);
  if (needs_write && work.attempts.is_futile() && work.notes.refusal_reason.empty()) {
    work.notes.refusal_reason = "NotKept";
    work.notes.trouble =
        "The swarm does not keep what is written to it. Something else may be changing the service; see its "
        "events.";
    decision = decide(view);
  } else if (!needs_write && !view.engine_fault) {
    work.attempts = {};
    if (!std::exchange(work.notes.trouble, {}).empty()) {
      work.notes.refusal_reason.clear();
      decision = decide(view);
    }
  }

  decision.follow.empty() ? observer_.unfollow(name) : observer_.follow(name, decision.follow);
  work.timer = nullptr;
  if (decision.revisit) {
    work.timer = loop_.after(*decision.revisit, [this, name] {
      const swarm::Service* live = observer_.snapshot().service(name);
      live != nullptr ? observer_.recheck(name, live->id) : touch(name);
    });
  }
  const bool record_is_stored = decision.record == dossier.record;
  if (record_is_stored && decision.action.index() != 0) act(name, work, decision.action);
  store(name, work, decision, view.fresh || view.engine_fault);
}

void Reconciler::store(const std::string& name, Work& work, const Decision& decision, bool with_status) {
  const Dossier& dossier = catalog_.dossier(name);
  const std::optional<Status>& status = decision.status;
  Transaction transaction;
  if (decision.record != dossier.record) transaction.put(topic::records, name, to_text(decision.record));
  if (const Trial& trial = decision.record.trial; !trial.verdict.empty() && trial != dossier.record.trial) {
    transaction.put(topic::test_results, trial_key(name), trial_result(name, revision_in(dossier), trial));
  }
  const bool publishes = with_status && status != dossier.status;
  if (publishes) {
    status ? transaction.put(topic::current, name, to_text(*status))
           : transaction.erase(topic::current, name);
  }
  // The token serves until the last container has gone, so that one can finish its work.
  if (publishes && !status && catalog_.grants().contains(name)) {
    transaction.erase(il::tokens_topic, grant_key(name));
  }
  if (transaction.operations.empty()) return;
  // What was decided holds only for the desired state and the tombstone that it was decided from.
  transaction.require(topic::desired, name,
                      dossier.desired ? dossier.desired->blueprint.revision : Condition::absent);
  transaction.require(topic::records, name, dossier.record_revision);

  const bool is_news = publishes && status &&
                       (!dossier.status || status->state != dossier.status->state ||
                        status->reason != dossier.status->reason || status->test != dossier.status->test);
  work.storing = true;
  ++commits_under_way_;
  client_.commit(
      std::move(transaction),
      lifetime_.guard([this, name, news = is_news ? status : std::nullopt](const Result<Commit>& commit) {
        --commits_under_way_;
        Work& stored = work_[name];
        stored.storing = false;
        if (commit && news) {
          const bool has_passed = news->test == "PASS" && news->message.empty();
          journal_.add(name, news->revision, name_of(news->state),
                       has_passed ? "Its installation test has passed." : news->message);
        }
        if (commit || commit.error().code == Code::condition_failed) {
          touch(name);
        } else {
          stored.timer = loop_.after(std::chrono::seconds(1), [this, name] { touch(name); });
        }
        report_if_ready();
      }));
}

void Reconciler::act(const std::string& name, Work& work, const Action& action) {
  if (const Duration pause = work.attempts.pause(loop_.instant());
      pause > Duration{} && !is_inquiry(action)) {
    work.timer = loop_.after(pause, [this, name] { touch(name); });
    return;
  }
  Lane& lane = is_inquiry(action) ? inquiries_ : writes_;
  if (lane.in_use >= options_.parallel_calls) {
    if (lane.listed.insert(name).second) lane.waiting.push_back(name);
    return;
  }
  ++lane.in_use;
  work.calling = true;
  if (const auto* check = std::get_if<CheckImage>(&action)) {
    check_image(engine_, *check, lifetime_.guard([this, name, revision = work.revision](std::string problem) {
      if (work_[name].revision == revision) work_[name].notes.image_problem = std::move(problem);
      release(name, inquiries_);
    }));
  } else if (const auto* read = std::get_if<ReadLog>(&action)) {
    work.reading = read_last_lines(loop_, engine_, read->task,
                                   [this, name, id = read->task.id](std::vector<std::string> lines) {
                                     work_[name].notes.log_of = id;
                                     work_[name].notes.log = std::move(lines);
                                     release(name, inquiries_);
                                   });
  } else {
    write(name, action);
  }
}

void Reconciler::write(const std::string& name, const Action& action) {
  const auto reporting = [&](std::string_view what, const std::string& why, const std::string& known_id) {
    return lifetime_.guard([this, name, what, why,
                            subject = runners_.contains(name) ? runners_.at(name) : name, id = known_id,
                            revision = work_[name].revision](const auto& result) mutable {
      if constexpr (std::is_same_v<std::decay_t<decltype(*result)>, std::string>) {
        id = result ? *result : "";
      }
      Work& work = work_[name];
      const std::string trouble_before = work.notes.trouble;
      work.attempts.note(result ? nullptr : &result.error(), loop_.instant(), work.notes);
      if (result) journal_.add(subject, revision, what, why);
      if (!work.notes.trouble.empty() && work.notes.trouble != trouble_before) {
        journal_.add(name, revision, "Error", work.notes.trouble);
      }
      // Even a write that failed may have taken effect.
      work.blind = true;
      observer_.reread(name, id);
      release(name, writes_);
    });
  };
  if (const auto* create = std::get_if<CreateService>(&action)) {
    writer_.create(spec::Kind::service, create->body, reporting("Created", create->why, ""));
  } else if (const auto* update = std::get_if<UpdateService>(&action)) {
    writer_.update_service(update->id, update->version, update->body,
                           reporting("Updated", update->why, update->id));
  } else {
    const auto& remove = std::get<RemoveService>(action);
    writer_.remove(spec::Kind::service, remove.id, reporting("Removed", remove.why, remove.id));
  }
}

void Reconciler::release(const std::string& name, Lane& lane) {
  --lane.in_use;
  work_[name].calling = false;
  touch(name);
  admit_waiting(lane);
}

void Reconciler::admit_waiting(Lane& lane) {
  for (std::size_t room = options_.parallel_calls - lane.in_use; room > 0 && !lane.waiting.empty(); --room) {
    const std::string name = std::move(lane.waiting.front());
    lane.waiting.pop_front();
    lane.listed.erase(name);
    // Ahead of the queue, or the engine would stand idle behind a long one.
    if (!work_[name].queued) queue_.push_front(name);
    work_[name].queued = true;
    run_queue_soon();
  }
  observer_.expect_writes(!writes_.waiting.empty());
}

void Reconciler::report_if_ready() {
  if (!on_ready_) return;
  const bool has_looked = leads_.has_value() && (observer_.is_synced() || observer_.fault()) &&
                          !queue_running_ && commits_under_way_ == 0;
  if (has_looked) std::exchange(on_ready_, nullptr)();
}

}  // namespace af::reconcile
