#include "swarm/observer.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/units.hpp"
#include "swarm/merge.hpp"

namespace af::swarm {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

/// Beyond this many services, one whole list costs the engine less than asking by ID.
constexpr std::size_t most_by_id = 6;
constexpr Duration busy_list_interval = milliseconds(300);

}  // namespace

Observer::Observer(Loop& loop, Engine& engine, ObserverOptions options,
                   std::function<void(const Changes&)> on_change)
    : loop_(loop), engine_(engine), options_(options), on_change_(std::move(on_change)) {
  connect();
}

void Observer::expect_answer() {
  watchdog_ = loop_.after(options_.silence, [this] {
    synced_ = false;
    if (fault_) return;
    fault_ = Fault{Fault::Kind::unreachable, "no answer within " + format_duration(options_.silence)};
    spdlog::warn("the Docker engine is silent");
    on_change_({.everything = true});
  });
}

void Observer::connect() {
  connection_ = std::make_unique<Lifetime>();
  expect_answer();
  engine_.connect(connection_->guard([this](const Result<std::monostate, Fault>& connected) {
    if (!connected) return lose(connected.error());
    // Listening comes before listing, so that no change falls between the two.
    const auto on_open = [this] {
      listening_ = true;
      wanted_.all_services = wanted_.nodes = wanted_.objects = true;
      start_survey();
    };
    events_ = engine_.watch_events(
        on_open, [this](const EngineEvent& event) { on_event(event); },
        [this](const Result<std::monostate, Fault>& ended) { lose(ended.error()); });
  }));
}

void Observer::lose(const Fault& fault) {
  connection_ = nullptr;
  events_ = watchdog_ = nullptr;
  synced_ = listening_ = surveying_ = false;
  timer_due_.reset();
  wanted_.asked.merge(std::exchange(reading_, {}).asked);
  // A broken connection alone says little: the first time, it is tried again before anyone is told.
  const Duration pause =
      failures_ == 0
          ? Duration{}
          : std::min<Duration>(milliseconds(25) * (1 << std::min(failures_, 10)), options_.longest_reconnect);
  timer_ = loop_.after(pause, [this] { connect(); });
  if (failures_++ == 0 || (fault_ && fault_->kind == fault.kind)) return;
  spdlog::warn("cannot use the Docker engine: {}", fault.message);
  fault_ = fault;
  on_change_({.everything = true});
}

void Observer::on_event(const EngineEvent& event) {
  if (event.type == "service") {
    wanted_.ids.insert(event.id);
  } else {
    (event.type == "node" ? wanted_.nodes : wanted_.objects) = true;
  }
  schedule();
}

void Observer::reread(const std::string& name, const std::string& id) {
  const auto [asked, fresh] = wanted_.asked.try_emplace(name, id);
  if (!fresh && asked->second != id) asked->second.clear();
  schedule();
}

void Observer::recheck(const std::string& name, const std::string& id) {
  wanted_.ids.insert(id);
  wanted_.rechecked.insert(name);
  schedule();
}

bool Observer::is_rereading(const std::string& name) const {
  return wanted_.asked.contains(name) || reading_.asked.contains(name);
}

void Observer::reread_objects() {
  wanted_.objects = true;
  schedule();
}

Instant Observer::confirmed_at(const std::string& service_id) const {
  const auto found = read_since_all_.find(service_id);
  return found == read_since_all_.end() ? all_tasks_read_ : found->second;
}

void Observer::follow(const std::string& name, const std::string& service_id) {
  Followed& followed = followed_[name];
  if (followed.service_id == service_id) return;
  followed = {service_id, loop_.instant()};
  schedule();
}

void Observer::schedule() {
  if (surveying_ || !listening_) return;
  // The choice of what to read waits for the end of this turn of the loop, when all wishes are in.
  if (timer_due_ && *timer_due_ <= loop_.instant()) return;
  timer_due_ = loop_.instant();
  timer_ = loop_.after({}, [this] { start_survey(); });
}

std::optional<Duration> Observer::poll_interval(const Followed& followed) const {
  const Duration interval = std::max(options_.quick_poll, (last_survey_ - followed.changed) / 100);
  return interval < options_.slow_poll ? std::optional(interval) : std::nullopt;
}

Instant Observer::next_reading_of_all() const {
  return all_tasks_read_ + std::max<Duration>(options_.slow_poll, milliseconds(2) * task_count_);
}

Instant Observer::next_poll() const {
  Instant due = next_reading_of_all();
  for (const auto& [name, followed] : followed_) {
    if (const auto interval = poll_interval(followed)) due = std::min(due, last_survey_ + *interval);
  }
  return due;
}

SurveyPlan Observer::plan_survey(Instant now) const {
  const bool resyncs = now - last_resync_ >= options_.resync;
  SurveyPlan plan{
      .all_services = true, .nodes = wanted_.nodes || resyncs, .objects = wanted_.objects || resyncs};
  // This runs after each write, so it must not go through thousands of wishes.
  if (wanted_.all_services || resyncs || std::max(wanted_.ids.size(), wanted_.asked.size()) > most_by_id) {
    return plan;
  }
  plan.service_ids = wanted_.ids;
  for (const auto& [name, id] : wanted_.asked) plan.service_ids.insert(id);
  plan.all_services = plan.service_ids.size() > most_by_id || plan.service_ids.contains("");
  if (plan.all_services || plan.nodes || now >= next_reading_of_all()) return plan;

  std::set<std::string> polled = plan.service_ids;
  if (now >= next_poll()) {
    for (const auto& [name, followed] : followed_) {
      if (poll_interval(followed)) polled.insert(followed.service_id);
      if (polled.size() > most_by_id) return plan;
    }
  }
  const bool all_exist = std::ranges::all_of(polled, [&](const std::string& id) {
    return plan.service_ids.contains(id) || names_by_id_.contains(id);
  });
  if (all_exist) plan.task_service_ids.assign(polled.begin(), polled.end());
  return plan;
}

Duration Observer::pause_after_list(std::int64_t items) const {
  // Tasks that are being started need the engine's CPU, and with many of them the end is not near.
  std::int64_t starting = 0;
  for (const auto& [id, tasks] : snapshot_.tasks) {
    starting += std::ranges::count_if(tasks, [](const Task& task) {
      return task.is_wanted() && task.state >= TaskState::assigned && task.state < TaskState::running;
    });
  }
  return options_.quick_poll / 2 + microseconds(150) * items +
         std::min<Duration>(options_.quick_poll / 10 * starting, options_.quick_poll * 4);
}

void Observer::start_survey() {
  const Instant now = loop_.instant();
  const bool is_wanted = !wanted_.asked.empty() || !wanted_.ids.empty() || wanted_.all_services ||
                         wanted_.nodes || wanted_.objects;
  SurveyPlan plan = plan_survey(now);
  Instant due = is_wanted ? now : next_poll();
  // While writes are under way, a list would only slow them; after the last one, it is what all wait for.
  const bool is_writing = engine_.is_writing() || writes_are_waiting_;
  const bool ends_writes = !wanted_.asked.empty() && !is_writing && engine_.write_count() != writes_surveyed_;
  if (plan.task_service_ids.empty() && due <= now && !ends_writes) due = lists_allowed_;
  if (plan.all_services && is_writing) due = std::max(due, last_survey_ + busy_list_interval);
  if (due > now && synced_) {
    timer_due_ = due;
    timer_ = loop_.after(due - now, [this] { start_survey(); });
    return;
  }
  timer_ = nullptr;
  timer_due_.reset();
  surveying_ = true;
  if (!is_writing) writes_surveyed_ = engine_.write_count();
  reading_ = std::exchange(wanted_, {});
  expect_answer();
  survey(engine_, std::move(plan), connection_->guard([this, now](const Result<Survey, Fault>& found) {
    found ? finish_survey(*found, now) : lose(found.error());
  }));
}

void Observer::finish_survey(const Survey& survey, Instant began) {
  const SurveyPlan& plan = survey.plan;
  const Instant now = loop_.instant();
  Changes changes{.everything = !synced_};
  if (!synced_) {
    if (fault_ || snapshot_.api == 0) {
      spdlog::info("connected to the Docker engine, with API 1.{}", engine_.api());
    }
    snapshot_.api = engine_.api();
    snapshot_.own_node = engine_.node_id();
    snapshot_.connected_since = loop_.now();
  }
  if (plan.all_services || !plan.service_ids.empty()) {
    changes.names =
        merge_services(snapshot_, survey.services, plan.all_services ? nullptr : &plan.service_ids);
  }
  if (!changes.names.empty()) {
    std::erase_if(names_by_id_, [&](const auto& known) { return changes.names.contains(known.second); });
    for (const std::string& name : changes.names) {
      if (const Service* service = snapshot_.service(name)) names_by_id_[service->id] = name;
    }
  }
  const std::set<std::string> moved = merge_tasks(snapshot_, survey.tasks, plan.task_service_ids, now);
  for (const std::string& id : moved) {
    if (const auto known = names_by_id_.find(id); known != names_by_id_.end()) {
      changes.names.insert(known->second);
    }
  }
  for (auto& [name, followed] : followed_) {
    if (!moved.contains(followed.service_id) && !changes.names.contains(name)) continue;
    followed.changed = now;
    changes.names.insert(name);
  }
  if (plan.nodes) {
    std::map<std::string, Node> nodes;
    for (const Node& node : survey.nodes) nodes[node.id] = node;
    changes.everything |= std::exchange(snapshot_.nodes, nodes) != nodes;
  }
  if (plan.objects) changes.everything |= merge_objects(snapshot_, survey.objects);
  changes.objects = plan.objects;
  for (const auto& [name, id] : reading_.asked) changes.names.insert(name);
  changes.names.merge(reading_.rechecked);

  for (const std::string& id : plan.task_service_ids) read_since_all_[id] = began;
  if (plan.task_service_ids.empty()) {
    all_tasks_read_ = began;
    read_since_all_.clear();
    task_count_ = std::ssize(survey.tasks);
    lists_allowed_ =
        now + pause_after_list(task_count_ + std::ssize(survey.services) + std::ssize(survey.objects));
  }
  if (plan.all_services && plan.nodes && plan.objects) last_resync_ = began;
  last_survey_ = began;
  reading_ = {};
  watchdog_ = nullptr;
  fault_.reset();
  failures_ = 0;
  synced_ = true;
  surveying_ = false;
  on_change_(changes);
  schedule();
}

}  // namespace af::swarm
