#pragma once

#include <deque>

#include "base/loop.hpp"
#include "sandbox/step.hpp"

namespace af::sandbox {

struct Settings {
  std::vector<Root> roots;
  Duration reply_life = std::chrono::minutes(10);
  /// Of one topic. Beyond it the oldest go early.
  std::size_t replies_kept = 10'000;
  Duration validator_patience = std::chrono::minutes(1);
};

/// Knows what the IL holds and what waits, and says what is to be written next. It does no I/O, and keeps
/// nothing that a new snapshot would not give it.
class Desk {
 public:
  explicit Desk(Settings settings) : settings_(std::move(settings)) {}

  /// Of a watch on `SB*` and `internalTopics`.
  void take(const Update& update);

  /// The next transaction; one without operations if there is nothing to do.
  Transaction plan(Time now);
  /// Says that the IL has refused the last plan for good, so that the next one gets past its cause.
  void note_refusal(const Error& error);
  void note_success();
  /// The roots' topics are there.
  bool is_set_up() const { return is_set_up_; }
  /// Says that something may be due that no update tells of.
  void note_time() { needs_upkeep_ = true; }

 private:
  struct Pending {
    std::string topic;
    EntryPtr entry;
  };

  bool is_there(const Pending& pending) const;
  const Root* root_named(const std::string& name) const;
  bool is_ours(const Step& step, const std::string& replies) const;
  void set_up(Step& step) const;
  void serve_requests(Step& step, Time now);
  enum class Turn { served, awaits_verdict, not_ours };
  Turn serve_change(Step& step, const Pending& request, Time now);
  void serve_command(Step& step, const Root& root, const Pending& request);
  void attempt(Step& step, const Pending& request, const std::string& replies,
               const std::optional<model::Sandbox>& subject, const std::function<void()>& work);
  void drop_old_replies(Step& step, Time now);
  bool clear_away(Step& step, Time now) const;

  Settings settings_;
  Tables tables_;
  /// In the order written.
  std::deque<Pending> requests_;
  std::map<std::string, std::deque<EntryPtr>> replies_;
  bool needs_set_up_ = true;
  bool is_set_up_ = false;
  bool needs_upkeep_ = true;

  /// The requests of the last plan.
  std::vector<EntryPtr> planned_;
  /// After a refusal, so many go one by one; and one that was refused alone is rejected.
  std::size_t singles_ = 0;
  EntryPtr refused_;
  std::string refusal_;
  /// Even its notification was refused.
  bool is_refused_twice_ = false;
};

}  // namespace af::sandbox
