#include "reconcile/attempts.hpp"

namespace af::reconcile {
namespace {

using namespace std::chrono_literals;

/// A refusal can pass, as when a port is held by a service that is just being removed.
constexpr Duration refusal_patience = 1500ms;
constexpr int writes_before_giving_up = 4;

}  // namespace

void Attempts::note(const swarm::Fault* fault, Instant now, Notes& notes) {
  using Kind = swarm::Fault::Kind;
  notes.trouble = notes.refusal_reason = {};
  if (fault == nullptr) {
    failed_ = 0;
    ++succeeded_;
    not_before_ = now + (succeeded_ < 2 ? 0ms : succeeded_ < writes_before_giving_up ? 250ms : 5min);
    return;
  }
  // The first stale version is no fault of anyone's: the service is read again, and decided on again.
  const bool is_race = failed_ == 0 && fault->kind == Kind::stale;
  not_before_ = now + (is_race ? 0ms : std::min<Duration>(50ms * (1 << std::min(failed_, 10)), 15s));
  if (failed_++ == 0) failing_since_ = now;
  if (!is_race) notes.trouble = "The engine says: " + fault->message;
  if (now - failing_since_ < refusal_patience) return;
  // What stays "not found" after a fresh reading is something that the write refers to, such as a plugin.
  if (fault->kind == Kind::refused || fault->kind == Kind::not_found) notes.refusal_reason = "EngineRefused";
  if (fault->kind == Kind::name_taken) {
    notes.refusal_reason = "NameTaken";
    notes.trouble = "The swarm already has this name, perhaps in another letter case.";
  }
}

bool Attempts::is_futile() const {
  return succeeded_ >= writes_before_giving_up;
}

}  // namespace af::reconcile
