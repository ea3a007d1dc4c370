#include "persistence/follower.hpp"

#include <algorithm>
#include <fstream>
#include <future>

#include "base/files.hpp"
#include "base/text.hpp"
#include "il/state.hpp"
#include "service/runtime.hpp"

namespace af::persistence {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_unsaved_bytes = std::size_t{8} << 20;
constexpr std::size_t most_journal_bytes = std::size_t{16} << 20;
constexpr Duration checkpoint_period = 5s;

/// In a set of chosen topics: the name of the topic that lists them.
constexpr const char* list_file = "topics-list";
constexpr const char* went_back = "The IL has gone back in time.";

/// Returns once the callbacks that are due have run.
void settle_callbacks(Il& il) {
  std::promise<void> reached;
  const Handle timer = il.after({}, [&] { reached.set_value(); });
  reached.get_future().wait();
}

/// States are observed afresh after a restore.
bool is_left_out(const std::string& id) {
  return id == "afcurrentstates";
}

}  // namespace

Follower::Follower(Il& il, Intake& intake, const Settings& settings, const Shelf& shelf,
                   const std::filesystem::path& set)
    : il_(il),
      intake_(intake),
      settings_(settings),
      shelf_(shelf),
      writer_(set),
      is_new_(writer_.origin().il_id.empty()),
      origin_(writer_.origin()) {
  // From here on, a new connection shows among the updates.
  il_.list(il::topics_topic, {.limit = 0}).value();
  settle_callbacks(il_);
  intake_.set_open(true);
  try {
    is_new_ ? begin_filling() : check_origin();
  } catch (...) {
    intake_.set_open(false);
    throw;
  }
  Cursor after = origin_.cursor;
  if (expects_last_) --after.revision;
  watch_ = il_.watch({.topics = {"*"}, .after = after, .persistent_only = true},
                     [this](const Result<Update>& update) { intake_.add(update); });
}

Follower::~Follower() {
  intake_.set_open(false);
}

void Follower::read_choice() {
  if (equal_ignoring_case(settings_.topics_list, il::topics_topic)) return;
  const auto listed = il_.list(settings_.topics_list);
  if (!listed) throw Exception({listed.error().code, "topicsListTopic: " + listed.error().message});
  chosen_.emplace({lower(settings_.topics_list)});
  for (const EntryPtr& entry : listed->entries) chosen_->insert(lower(entry->key));
}

void Follower::check_origin() {
  const Cursor now = il_.list(il::topics_topic, {.limit = 0}).value().cursor;
  if (il_.il_id() != origin_.il_id) {
    throw MustCopyAnew{"This is another IL than the one that was backed up.", true};
  }
  if (now.epoch != origin_.cursor.epoch) throw MustCopyAnew{"The IL was restored.", true};
  if (now.revision < origin_.cursor.revision) throw MustCopyAnew{went_back, true};
  const auto listed_by = read_file(writer_.folder() / list_file);
  if (!equal_ignoring_case(listed_by ? *listed_by : il::topics_topic, settings_.topics_list)) {
    throw MustCopyAnew{"topicsListTopic has changed."};
  }
  read_choice();
  expects_last_ = true;
}

void Follower::begin_filling() {
  const Listing topics = il_.list(il::topics_topic).value();
  origin_ = {il_.il_id(), topics.cursor};
  read_choice();
  if (chosen_) std::ofstream(writer_.folder() / list_file) << settings_.topics_list;
  il::Change defined;
  for (const EntryPtr& entry : topics.entries) {
    const Event event{Event::Kind::put, il::topics_topic, entry};
    if (is_saved(event)) defined.events.push_back(event);
  }
  writer_.append(origin_, {defined});
  writer_.checkpoint();
  for (const auto& [id, revision] : writer_.topics()) {
    if (id == il::topics_id || is_left_out(id) || holds_requests(id)) continue;
    // Types go first, since the files of typed topics hold them too.
    id == il::types_id ? unfilled_.push_front(id) : unfilled_.push_back(id);
  }
}

bool Follower::holds_requests(const std::string& id) const {
  const Entry* config = writer_.definitions().config_of(id);
  return config != nullptr && contains(config->value, R"("requests":true)");
}

void Follower::fill_next_page() {
  const auto page =
      il_.list(unfilled_.front(), {.after = filled_until_, .limit = 20'000, .bytes = std::size_t{4} << 20});
  if (!page && page.error().code != Code::no_topic) throw Exception(page.error());
  if (page && page->cursor.epoch != origin_.cursor.epoch) throw MustCopyAnew{"The IL was replaced."};
  if (page) writer_.fill(unfilled_.front(), page->entries);
  const bool is_done = !page || page->entries.empty();
  filled_until_ = is_done ? "" : page->entries.back()->key;
  if (is_done) unfilled_.pop_front();
}

bool Follower::is_saved(const Event& event) const {
  const std::string id = lower(event.topic);
  if (id == il::topics_id && chosen_ && event.kind == Event::Kind::put) {
    return il::is_framework_name(event.entry->key) || chosen_->contains(lower(event.entry->key));
  }
  return !is_left_out(id) && (event.kind != Event::Kind::put || !holds_requests(id));
}

void Follower::take(const Update& update) {
  const Time time = update.events.at(0).entry->time;
  if (std::exchange(expects_last_, false)) {
    if (update.cursor == origin_.cursor && time == origin_.time) return;
    throw MustCopyAnew{went_back, true};
  }
  il::Change change{update.cursor.revision};
  bool defines = false;
  for (const Event& event : update.events) {
    if (chosen_ && equal_ignoring_case(event.topic, settings_.topics_list)) {
      throw MustCopyAnew{"The list of topics has changed."};
    }
    if (event.kind == Event::Kind::drop && !is_new_ && !holds_requests(lower(event.topic))) {
      flush();
      shelf_.keep_removed(writer_, lower(event.topic), service::now());
    }
    if (!is_saved(event)) continue;
    defines |= event.topic == il::topics_topic;
    unsaved_bytes_ += il::weight_of(*event.entry);
    change.events.push_back(event);
  }
  origin_.cursor = update.cursor;
  origin_.time = time;
  if (change.events.empty()) return;
  if (change.events[0].topic != il::backups_topic) last_change_ = change.revision;
  unsaved_.push_back(std::move(change));
  // What is saved of the next transaction depends on it.
  if (defines) flush();
}

void Follower::flush() {
  flushed_at_ = service::now();
  if (origin_.cursor == writer_.origin().cursor) return;
  writer_.append(origin_, std::exchange(unsaved_, {}));
  unsaved_bytes_ = 0;
}

void Follower::step(Duration patience) {
  const std::vector<Result<Update>> updates = intake_.take(is_filling() ? Duration{} : patience);
  for (const Result<Update>& update : updates) {
    if (update) {
      take(*update);
      continue;
    }
    flush();
    if (update.error().code == Code::list_again) {
      throw MustCopyAnew{"The IL no longer has the changes since the last one that was saved."};
    }
    throw Exception(update.error());
  }
  const Time now = service::now();
  const bool is_back = awaited_ != 0 && origin_.cursor.revision >= awaited_;
  if (!settings_.batches || is_back || unsaved_bytes_ > most_unsaved_bytes ||
      std::chrono::abs(now - flushed_at_) > 1s) {
    flush();
  }
  if (is_back) {
    awaited_ = 0;
    lag_ = std::max<Duration>(service::now() - reported_at_, {});
  }
  if (writer_.journal_bytes() > most_journal_bytes ||
      std::chrono::abs(now - checkpointed_at_) > checkpoint_period) {
    writer_.checkpoint();
    checkpointed_at_ = now;
  }
  // Changes go first, or the IL's history would outrun the watch.
  if (is_filling() && updates.size() < 5000) fill_next_page();
}

void Follower::report(Json status) {
  status.update({{"Revision", writer_.origin().cursor.revision},
                 {"Topics", std::ranges::count_if(writer_.topics(), [&](const auto& filed) {
                    const Entry* config = writer_.definitions().config_of(filed.first);
                    return config != nullptr && !il::is_framework_name(config->key);
                  })}});
  reported_at_ = service::now();
  awaited_ = il_.put(il::backups_topic, settings_.name, dump(status)).value();
}

}  // namespace af::persistence
