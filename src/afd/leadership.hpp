#pragma once

#include "etcd/roster.hpp"
#include "il/store.hpp"

namespace af::afd {

/// Which node reconciles. The claim is an entry in the IL, so it is ordered with all that leaders write, and
/// each of their transactions is conditional on it. Heartbeats only say when it may be taken over.
class Leadership {
 public:
  /// `on_role` is first called once this node leads, or knows of a live node that does.
  Leadership(Loop& loop, il::Store& store, std::string node, std::function<void(bool leads)> on_role);

  /// Its transactions fail as `condition_failed` unless this node leads when they are applied.
  Client& fenced() const { return *fenced_; }
  /// See `reconcile::Confirm`.
  void confirm(Done<> done);
  /// Claims the lead if its holder is down, or has lost its engine.
  void consider(const etcd::Roster& roster);

  /// The id in the claim; empty if there is none.
  static std::string holder_in(const il::State& state);

 private:
  void note(const Update& update);

  Loop& loop_;
  il::Store& store_;
  std::string node_;
  /// Tells this run's claims from those before a restart.
  std::string run_;
  std::function<void(bool)> on_role_;
  std::unique_ptr<Client> client_;
  std::unique_ptr<Client> fenced_;

  Revision claim_ = Condition::absent;
  Instant claim_seen_;
  /// The revision of the claim while it is ours; else one that no claim has.
  Revision term_ = 1;
  bool has_led_ = false;
  bool is_claiming_ = false;
  Handle watch_;
  Lifetime lifetime_;
};

}  // namespace af::afd
