#include "persistence/service.hpp"

#include <spdlog/spdlog.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "il/topic.hpp"
#include "persistence/follower.hpp"
#include "persistence/restore_job.hpp"

namespace af::persistence {
namespace {

using namespace std::chrono_literals;
using service::now;

/// An afd that restarts is no reason for Swarm to restart this.
constexpr Duration longest_outage = 5min;
constexpr Duration report_period = 1s;
constexpr Duration idle_report_period = 30s;

struct Stopped {};

bool is_full_disk(const std::exception& error) {
  const auto* database = dynamic_cast<const storage::DatabaseError*>(&error);
  const auto* system = dynamic_cast<const std::system_error*>(&error);
  return (database != nullptr && database->full) ||
         (system != nullptr && system->code() == std::errc::no_space_on_device);
}

class Service {
 public:
  explicit Service(const service::AwaitSignal& await_signal) : await_signal_(await_signal) {}

  void run() {
    for (std::optional<MustCopyAnew> pending;;) {
      try {
        if (await_signal_({}) && !has_followed_) return;
        shelf_.recover();
        restore_job_.run(il_, [this] { keep_going("Restoring"); });
        if (!pending && !std::filesystem::exists(shelf_.path(backup::current_set))) pending.emplace();
        if (pending) copy_anew(*pending);
        pending.reset();
        return follow();
      } catch (const Stopped&) {
        return;
      } catch (const MustCopyAnew& reason) {
        if (!pending) pending = reason;
      } catch (const IncompleteRestore& failure) {
        // To turn healthy would tell whoever waits for the deployment that all is back.
        look_at_sets();
        static_cast<void>(
            il_.put(il::backups_topic, settings_.name, dump(status("Failing", failure.what()))));
        throw;
      } catch (const backup::NewerFormat&) {
        throw;
      } catch (const Exception& error) {
        if (error.error.code == Code::forbidden) {
          throw std::runtime_error(fmt::format(
              "{} It needs the backup role: afctl topic put AFRoles {} '{{\"Role\": \"backup\"}}'",
              error.what(), settings_.name));
        }
        const bool is_away = error.error.code == Code::unavailable || error.error.code == Code::in_doubt;
        if (!is_away && error.error.code != Code::storage_full) throw;
        if (!wait_after(error.what(), !is_away || !has_followed_ || now() - in_touch_at_ > longest_outage)) {
          return;
        }
      } catch (const std::exception& error) {
        const bool is_full =
            is_full_disk(error) || std::filesystem::space(settings_.volume).available < (1U << 20U);
        if (!is_full && !pending) {
          pending = MustCopyAnew{fmt::format("The backup could not be continued: {}.", error.what())};
          continue;
        }
        // Half a copy, or sets whose time is up, may have the room that the journal needs.
        shelf_.tidy(now());
        const std::string trouble =
            is_full ? "The volume is full. The backup is whole, but falls behind." : error.what();
        il_.put(il::backups_topic, settings_.name, dump(status("Failing", trouble)), {});
        if (!wait_after(trouble, true)) return;
      }
    }
  }

 private:
  Options options() {
    Options options = Options::from_environment();
    // Short enough to see a signal within Swarm's grace period.
    options.timeout = 5s;
    // The library would resume the watch, but the IL that is there now may have gone back in time.
    options.on_connection = [this](const Result<>& state) {
      intake_.add(
          Error{Code::unavailable, state ? "The IL is back." : "The IL is away: " + state.error().message});
    };
    return options;
  }

  /// Returns false if it is to stop.
  bool wait_after(const std::string& trouble, bool is_unhealthy) {
    const bool is_new = std::exchange(last_trouble_, trouble) != trouble;
    if (is_new) spdlog::warn("{}", printable(trouble));
    service::report_health(is_unhealthy ? trouble : "");
    return !await_signal_(is_new ? 0s : 1s);
  }

  Json status(const char* state, const std::string& message) const {
    Json status = {{"State", state},
                   {"Message", message},
                   {"Time", format_time(now())},
                   {"Revision", saved_},
                   {"LagMilliseconds", lag_ / 1ms},
                   {"RestoresFrom", restores_from_},
                   {"Sets", sets_}};
    if (const Json restore = restore_job_.summary(); !restore.is_null()) status["Restore"] = restore;
    return status;
  }

  /// During long work, of which the service reports nothing else.
  void keep_going(const char* state) {
    if (await_signal_({})) throw Stopped{};
    if (std::chrono::abs(now() - reported_at_) < report_period) return;
    reported_at_ = now();
    service::report_health(has_followed_ ? "" : std::string(state) + ".");
    il_.put(il::backups_topic, settings_.name, dump(status(state, "")), {});
  }

  void look_at_sets() {
    restores_from_ = backup::default_set(settings_.volume, now());
    constexpr std::size_t most_listed = 200;
    sets_.clear();
    for (const backup::SetName& set : backup::all_sets(settings_.volume)) {
      if (sets_.size() < most_listed) sets_.push_back(set.name);
    }
  }

  std::string message() const {
    if (!restores_from_.starts_with("kept/")) return snapshot_trouble_;
    return "This IL is not the one that was backed up, or has gone back in time. The earlier backup is kept "
           "as " +
           restores_from_ + ". To bring its data back, deploy this service with restore=true.";
  }

  void copy_anew(const MustCopyAnew& reason) {
    spdlog::info("{}copying all topics",
                 reason.why.empty() ? "" : reason.why + " Keeping what there is, and ");
    const backup::Origin last = origin_of_current();
    Cursor reached;
    {
      Follower follower(il_, intake_, settings_, shelf_, shelf_.begin_set());
      while (follower.is_filling()) {
        follower.step({});
        keep_going("Copying");
      }
      catch_up(follower, status("Copying", ""));
      follower.writer().checkpoint();
      reached = follower.writer().origin().cursor;
    }
    // After `afd restore`, the IL has what the operator wanted of the backup. The note stays, so it
    // says nothing of a set that was written to later.
    const auto restored = il_.get(il::backups_topic, backup::restored_key);
    const bool was_restored = restored && dig(json_of((*restored)->value), "Epoch") != last.cursor.epoch &&
                              (*restored)->time >= last.time && il_.il_id() == last.il_id;
    const bool is_earlier_state = !reason.has_diverged && last.cursor.epoch == reached.epoch &&
                                  last.cursor.revision <= reached.revision;
    is_verified_ = true;
    shelf_.replace_current(is_earlier_state, now(), was_restored);
  }

  backup::Origin origin_of_current() const {
    const std::filesystem::path current = shelf_.path(backup::current_set);
    return backup::is_set(current) ? backup::Reader(current).origin() : backup::Origin{};
  }

  /// An IL that went back in time, and has since passed the set's revision again, lacks the last report. This
  /// comes before the next one is written.
  void check_last_report(const backup::Reader& set) {
    const auto report = il_.get(il::backups_topic, settings_.name);
    if (!report && report.error().code != Code::not_found) throw Exception(report.error());
    set.read(lower(il::backups_topic), [&](const EntryPtr& saved) {
      if (saved->key != settings_.name || (report && (*report)->time >= saved->time)) return;
      throw MustCopyAnew{"This IL has not had the last changes that were saved.", true};
    });
  }

  void catch_up(Follower& follower, Json report) {
    follower.report(std::move(report));
    while (follower.awaits_report()) follower.step(100ms);
  }

  void keep_house(Follower& follower) {
    const std::vector<backup::SetName> snapshots = backup::sets_of(settings_.volume, "snapshots");
    const bool is_due = snapshots.empty() || now() - snapshots.back().time >= settings_.snapshot_period;
    shelf_.tidy(now());
    const bool may_try = now() - snapshot_failed_at_ >= std::min<Duration>(settings_.snapshot_period, 1h);
    if (is_due && may_try && snapshot_of_ != follower.last_change()) {
      follower.writer().checkpoint();
      try {
        shelf_.take_snapshot(follower.writer(), now());
        snapshot_of_ = follower.last_change();
        snapshot_trouble_.clear();
      } catch (const std::runtime_error& error) {
        // The backup itself needs far less room, and goes on.
        snapshot_trouble_ = printable(std::string("No snapshot could be taken: ") + error.what());
        spdlog::warn("{}", snapshot_trouble_);
        snapshot_failed_at_ = now();
        shelf_.drop_unfinished();
      }
    }
    look_at_sets();
  }

  void follow() {
    check_last_report(shelf_.open_whole(backup::current_set, !std::exchange(is_verified_, true)));
    snapshot_of_.reset();
    Follower follower(il_, intake_, settings_, shelf_, shelf_.path(backup::current_set));
    look_at_sets();
    catch_up(follower, status("CatchingUp", last_trouble_));
    has_followed_ = true;
    restore_job_.settle();
    last_trouble_.clear();
    spdlog::info("caught up at revision {}", follower.writer().origin().cursor.revision);
    if (!message().empty()) spdlog::warn("{}", message());
    std::optional<Revision> reported_change;
    Time kept_house_at;
    for (reported_at_ = {}; !await_signal_({}); follower.step(100ms)) {
      const Duration waited = std::chrono::abs(now() - reported_at_);
      if (follower.awaits_report() ||
          waited < (reported_change == follower.last_change() ? idle_report_period : report_period)) {
        continue;
      }
      if (std::chrono::abs(now() - kept_house_at) >= std::min<Duration>(settings_.snapshot_period, 10s)) {
        keep_house(follower);
        kept_house_at = now();
      }
      reported_change = follower.last_change();
      saved_ = follower.writer().origin().cursor.revision;
      lag_ = follower.lag();
      follower.report(status("Following", message()));
      in_touch_at_ = reported_at_ = now();
      service::report_health("");
    }
    catch_up(follower, status("Stopped", message()));
    follower.writer().checkpoint();
    spdlog::info("stopping; saved up to revision {}", follower.writer().origin().cursor.revision);
  }

  const service::AwaitSignal& await_signal_;
  const Settings settings_ = read_settings();
  Shelf shelf_{settings_};
  RestoreJob restore_job_{settings_, shelf_};
  Intake intake_;
  Il il_{options()};

  bool has_followed_ = false;
  /// This run has read or written all of the current set.
  bool is_verified_ = false;
  Time in_touch_at_;
  Time reported_at_;
  std::string last_trouble_;
  Revision saved_ = 0;
  Duration lag_{};
  std::optional<Revision> snapshot_of_;
  Time snapshot_failed_at_;
  std::string snapshot_trouble_;
  std::string restores_from_;
  std::vector<std::string> sets_;
};

}  // namespace

void serve(const service::AwaitSignal& await_signal) {
  Service(await_signal).run();
}

}  // namespace af::persistence
