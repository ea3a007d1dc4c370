#include "reconcile/object_keeper.hpp"

#include "base/text.hpp"
#include "reconcile/foreign_claims.hpp"
#include "reconcile/topics.hpp"

namespace af::reconcile {
namespace {

constexpr std::size_t most_object_calls = 8;
/// A new service of others brings no pass, so the snapshot is looked through this often.
constexpr Duration claims_interval = std::chrono::seconds(1);

}  // namespace

void ObjectKeeper::lead(bool leads) {
  leads_ = leads;
  to_create_.clear();
  touch();
}

void ObjectKeeper::touch(Duration delay) {
  const Instant due = loop_.instant() + delay;
  if (due >= due_) return;
  due_ = due;
  timer_ = loop_.after(delay, [this] {
    due_ = Instant::max();
    pass();
  });
}

void ObjectKeeper::claim_foreign() {
  next_claims_ = leads_ ? loop_.after(claims_interval, [this] { claim_foreign(); }) : nullptr;
  if (!leads_ || is_claiming_) return;
  Transaction claims = foreign_claims(catalog_, observer_.snapshot());
  if (claims.operations.empty()) return;
  is_claiming_ = true;
  // If this fails, the next look finds the same names.
  client_.commit(std::move(claims), lifetime_.guard([this](const Result<Commit>&) { is_claiming_ = false; }));
}

void ObjectKeeper::pass() {
  claim_foreign();
  // The end of the reading, or of the creations, brings another pass.
  if (!leads_ || !observer_.is_synced() || observer_.is_rereading_objects() || !to_create_.empty()) return;
  std::map<std::string, ObjectAction> actions = plan_objects(catalog_, observer_.snapshot());
  has_spare_credentials_ = !spare_credentials(catalog_, observer_.snapshot()).empty();
  const auto is_done = [&](const auto& kept) { return !actions.contains(kept.first); };
  std::erase_if(attempts_, is_done);
  std::erase_if(notes_, is_done);
  for (auto& [key, action] : actions) {
    // What is being created may be the very version that has been retired meanwhile.
    if (busy_.contains(key) || busy_.contains(key.substr(0, key.rfind('/') + 1))) continue;
    // A mended declaration inherits neither the refusal nor the back-off of the one before.
    if (const auto* create = std::get_if<CreateObject>(&action);
        create != nullptr && notes_[key].version != create->version()) {
      notes_[key] = {.version = create->version()};
      attempts_.erase(key);
    }
    if (const Duration pause = attempts_[key].pause(loop_.instant()); pause > Duration{}) {
      touch(pause);
    } else if (busy_.size() < most_object_calls) {
      carry_out(key, action);
    } else if (std::holds_alternative<CreateObject>(action)) {
      to_create_.emplace(key, std::move(action));
    }
  }
  publish_states();
}

void ObjectKeeper::publish_states() {
  if (is_publishing_) return;
  Transaction changes = object_state_changes(catalog_, observer_.snapshot(), notes_);
  if (changes.operations.empty()) return;
  is_publishing_ = true;
  client_.commit(std::move(changes), lifetime_.guard([this](const Result<Commit>& commit) {
    is_publishing_ = false;
    touch(commit ? Duration{} : std::chrono::seconds(1));
  }));
}

void ObjectKeeper::create_next() {
  while (!to_create_.empty() && busy_.size() < most_object_calls) {
    const auto next = to_create_.extract(to_create_.begin());
    const ObjectVersion planned = ObjectVersion::from_key(next.key());
    const auto& declared = catalog_.declared(planned.kind);
    const std::string& version = std::get<CreateObject>(next.mapped()).version();
    if (is_credential(planned.name) ||
        (declared.contains(planned.name) && version == declared.at(planned.name).version)) {
      carry_out(next.key(), next.mapped());
    }
  }
}

void ObjectKeeper::carry_out(const std::string& key, const ObjectAction& action) {
  busy_.insert(key);
  const auto reporting = [&](std::string_view what, spec::Kind kind, const std::string& name) {
    return lifetime_.guard(
        [this, key, what, subject = lower(spec::name_of(kind)) + "/" + name](const auto& result) {
          const std::string trouble_before = notes_[key].trouble;
          finish(key, result ? nullptr : &result.error());
          if (result || notes_[key].trouble != trouble_before) {
            journal_.add(subject, 0, result ? what : "Error", notes_[key].trouble);
          }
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
      create_next();
      touch(commit ? Duration{} : std::chrono::seconds(1));
    }));
  }
}

void ObjectKeeper::finish(const std::string& key, const swarm::Fault* fault) {
  busy_.erase(key);
  const std::string refusal_before = notes_[key].refusal_reason;
  attempts_[key].note(fault, loop_.instant(), notes_[key]);
  observer_.reread_objects();
  create_next();
  if (notes_[key].refusal_reason != refusal_before) on_trouble_();
}

}  // namespace af::reconcile
