#include "sandbox/manager.hpp"

#include <future>

#include "service/runtime.hpp"

namespace af::sandbox {

using namespace std::chrono_literals;

Manager::Manager(Il il, Settings settings, std::function<void(const std::string&)> on_end)
    : il_(std::move(il)), desk_(std::move(settings)), on_end_(std::move(on_end)) {
  start_ = il_.after({}, [this] {
    watch_ = il_.follow({{"SB*", il::topics_topic}}, [this](const Result<Update>& update) { take(update); });
    tick();
  });
}

Manager::~Manager() {
  start_ = nullptr;
  std::promise<void> stopped;
  const Handle stop = il_.after({}, [&] {
    watch_ = timer_ = ticker_ = nullptr;
    lifetime_.reset();
    stopped.set_value();
  });
  stopped.get_future().wait();
}

void Manager::end(const std::string& why) {
  is_serving_ = false;
  if (!std::exchange(has_ended_, true)) on_end_(why);
}

void Manager::take(const Result<Update>& update) {
  if (!update) return end(update.error().message);
  desk_.take(*update);
  seen_ = update->cursor;
  if (update->snapshot) awaited_ = 0;
  plan_after({});
}

void Manager::tick() {
  ++ticks_;
  desk_.note_time();
  plan_after({});
  ticker_ = il_.after(1s, [this] { tick(); });
}

/// Not at once: all requests that have come by then share one transaction.
void Manager::plan_after(std::chrono::milliseconds delay) {
  if (is_writing_ || std::exchange(is_due_, true)) return;
  timer_ = il_.after(delay, [this] { plan(); });
}

void Manager::plan() try {
  is_due_ = false;
  if (has_ended_ || seen_ == Cursor{} || seen_.revision < awaited_) return;
  Transaction transaction = desk_.plan(service::now());
  is_serving_ = desk_.is_set_up();
  is_writing_ = !transaction.operations.empty();
  if (is_writing_) {
    il_.commit(std::move(transaction),
               lifetime_->guard([this](const Result<Commit>& commit) { finish(commit); }));
  }
} catch (const std::exception& error) {
  end(error.what());
}

void Manager::finish(const Result<Commit>& commit) try {
  is_writing_ = false;
  if (commit) {
    desk_.note_success();
    for (const Commit::Outcome& outcome : commit->outcomes) {
      awaited_ = std::max(awaited_, outcome.changed ? outcome.revision : 0);
    }
    return plan_after({});
  }
  // Conditions keep a plan from taking effect twice, so it is safe to plan again whatever has happened.
  const Code code = commit.error().code;
  if (code == Code::condition_failed || code == Code::no_topic) return plan_after(1ms);
  if (code == Code::unavailable || code == Code::in_doubt) return plan_after(200ms);
  if (code == Code::unauthenticated) return end(commit.error().message);
  desk_.note_refusal(commit.error());
  plan_after({});
} catch (const Exception& error) {
  error.error.code == Code::storage_full ? plan_after(1s) : end(error.what());
}

}  // namespace af::sandbox
