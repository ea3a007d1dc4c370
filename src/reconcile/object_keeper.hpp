#pragma once

#include <functional>
#include <map>
#include <string>

#include "reconcile/attempts.hpp"
#include "reconcile/journal.hpp"
#include "reconcile/object_plan.hpp"
#include "reconcile/writer.hpp"
#include "swarm/observer.hpp"

namespace af::reconcile {

/// Carries out `plan_objects`, and stores `object_state_changes` and `foreign_claims`.
class ObjectKeeper {
 public:
  ObjectKeeper(Loop& loop, Client& client, Writer& engine, const Catalog& catalog, swarm::Observer& observer,
               Journal& journal, std::function<void()> on_trouble)
      : loop_(loop),
        client_(client),
        engine_(engine),
        catalog_(catalog),
        observer_(observer),
        journal_(journal),
        on_trouble_(std::move(on_trouble)) {}

  /// Only a leader plans.
  void lead(bool leads);
  /// Plans again within `delay`.
  void touch(Duration delay = {});
  const std::map<std::string, Notes>& notes() const { return notes_; }
  /// Some credentials are out of date, and may go as soon as no service has them.
  bool has_spare_credentials() const { return has_spare_credentials_; }

 private:
  void pass();
  void claim_foreign();
  void publish_states();
  void create_next();
  void carry_out(const std::string& key, const ObjectAction& action);
  void finish(const std::string& key, const swarm::Fault* fault);

  Loop& loop_;
  Client& client_;
  Writer& engine_;
  const Catalog& catalog_;
  swarm::Observer& observer_;
  Journal& journal_;
  std::function<void()> on_trouble_;

  std::set<std::string> busy_;
  /// Creations that are planned and wait for their turn. A removal is only ever taken from a fresh plan.
  std::map<std::string, ObjectAction> to_create_;
  std::map<std::string, Attempts> attempts_;
  std::map<std::string, Notes> notes_;
  bool has_spare_credentials_ = false;
  bool leads_ = false;
  bool is_publishing_ = false;
  bool is_claiming_ = false;
  Handle next_claims_;
  Handle timer_;
  Instant due_ = Instant::max();
  Lifetime lifetime_;
};

}  // namespace af::reconcile
