#include "reconcile/object_keeper.hpp"

#include "base/text.hpp"
#include "reconcile/topics.hpp"

namespace af::reconcile {
namespace {

constexpr std::size_t most_object_calls = 8;

}  // namespace

void ObjectKeeper::touch(Duration delay) {
  const Instant due = loop_.instant() + delay;
  if (due >= due_) return;
  due_ = due;
  timer_ = loop_.after(delay, [this] {
    due_ = Instant::max();
    pass();
  });
}

void ObjectKeeper::pass() {
  // The end of the reading brings another pass.
  if (!observer_.is_synced() || observer_.is_rereading_objects()) return;
  const std::map<std::string, ObjectAction> actions = plan_objects(catalog_, observer_.snapshot());
  const auto is_done = [&](const auto& kept) { return !actions.contains(kept.first); };
  std::erase_if(attempts_, is_done);
  std::erase_if(notes_, is_done);
  for (const auto& [key, action] : actions) {
    if (busy_.contains(key) || busy_.size() >= most_object_calls) continue;
    if (const Duration pause = attempts_[key].pause(loop_.instant()); pause > Duration{}) {
      touch(pause);
    } else {
      carry_out(key, action);
    }
  }
}

void ObjectKeeper::carry_out(const std::string& key, const ObjectAction& action) {
  busy_.insert(key);
  const auto reporting = [&](std::string_view what, spec::Kind kind, const std::string& name) {
    return lifetime_.guard(
        [this, key, what, subject = lower(spec::name_of(kind)) + "/" + name](const auto& result) {
          if (result) journal_.add(subject, 0, what, "");
          finish(key, result ? nullptr : &result.error());
        });
  };
  if (const auto* create = std::get_if<CreateObject>(&action)) {
    engine_.create(create->kind, create->body,
                   reporting("Created", create->kind, text_of(create->body["Name"])));
  } else if (const auto* remove = std::get_if<RemoveObject>(&action)) {
    engine_.remove(remove->kind, remove->id, reporting("Removed", remove->kind, remove->name));
  } else {
    Transaction forget;
    forget.require(topic::retired, key, std::get<ForgetRetired>(action).revision).erase(topic::retired, key);
    client_.commit(std::move(forget), lifetime_.guard([this, key](const Result<Commit>& commit) {
      busy_.erase(key);
      touch(commit ? Duration{} : std::chrono::seconds(1));
    }));
  }
}

void ObjectKeeper::finish(const std::string& key, const swarm::Fault* fault) {
  busy_.erase(key);
  const std::string refusal_before = notes_[key].refusal_reason;
  attempts_[key].note(fault, loop_.instant(), notes_[key]);
  observer_.reread_objects();
  if (notes_[key].refusal_reason != refusal_before) on_trouble_();
}

}  // namespace af::reconcile
