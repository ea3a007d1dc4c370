#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "af/client.hpp"
#include "reconcile/credentials.hpp"
#include "reconcile/declared.hpp"
#include "reconcile/record.hpp"

namespace af::reconcile {

/// An entry of `AFDesiredStates`, read.
struct Desired {
  Stamp stamp;
  std::string stack;
  Blueprint blueprint;
  std::string identity;
  std::vector<std::string> warnings;
  /// Set if the stored spec does not pass this release's checks. Such a service is left alone.
  std::string fault;
};
Desired parse_desired(const Entry& entry, Pins pins);

/// All that the IL holds under one service's name.
struct Dossier {
  std::optional<Desired> desired;
  Controls controls;
  Record record;
  Revision record_revision = Condition::absent;
  std::optional<Status> status;
};

/// A parsed copy of the reconciler's topics, fed by a watch. It changes by whole transactions.
class Catalog {
 public:
  struct Changes {
    /// Services of which anything has changed.
    std::set<std::string> names;
    /// Those of them that have a new revision.
    std::set<std::string> revised;
    /// Declarations of networks, configs or secrets have changed, or services' credentials.
    bool objects = false;
  };

  /// The client must deliver the first snapshot before `watch` returns, as the in-process one does.
  explicit Catalog(Client& client);
  void on_change(std::function<void(const Changes&)> listener) { listener_ = std::move(listener); }

  const std::string& il_id() const { return il_id_; }
  const std::map<std::string, Dossier>& services() const { return services_; }
  /// An empty one for an unknown name.
  const Dossier& dossier(const std::string& name) const;
  /// Those that name it in `DependsOn`, or did when they were deleted.
  const std::set<std::string>& dependents(const std::string& name) const;
  /// What `name` itself names so.
  std::vector<std::string> dependencies(const std::string& name) const;
  const std::map<std::string, Declared>& declared(spec::Kind kind) const {
    return declared_.at(static_cast<std::size_t>(kind));
  }
  /// Null if nothing of this kind and name is desired or declared.
  const std::string* stack_of(spec::Kind kind, const std::string& name) const;
  /// None for an empty `stack`.
  std::vector<std::string> members_of(const std::string& stack, spec::Kind kind) const;
  /// Revisions by the keys of `AFRetired`: versions that are no longer declared, and may go once nothing
  /// needs them. Like a service's tombstone, the key is what permits the removal: a merely unknown object
  /// stays.
  const std::map<std::string, Revision>& retired() const { return retired_; }
  /// By `ObjectVersion::key` without the version.
  const std::map<std::string, ObjectState>& object_states() const { return object_states_; }
  /// Whether a network of this name that others have made will do.
  bool may_share_network(const std::string& name) const;
  bool is_claimed(const std::string& key) const { return claims_.contains(key); }
  /// By service.
  const std::map<std::string, il::Grant>& grants() const { return grants_; }

  const Contact& contact() const { return contact_; }
  void set_contact(Contact contact);

 private:
  void apply(const Update& update);
  /// Returns true if a network is newly vouched for.
  bool apply_to_claims(const Event& event);
  /// Returns false for an event of another topic.
  bool apply_to_objects(const Event& event);

  std::string il_id_;
  std::map<std::string, Dossier> services_;
  std::unordered_map<std::string, std::set<std::string>> dependents_;
  std::array<std::map<std::string, Declared>, 4> declared_;
  std::map<std::string, Revision> retired_;
  std::map<std::string, ObjectState> object_states_;
  std::map<std::string, il::Grant> grants_;
  /// Whether it is vouched for, by the keys of `AFClaims`.
  std::unordered_map<std::string, bool> claims_;
  Contact contact_;
  std::function<void(const Changes&)> listener_;
  Handle watch_;
};

}  // namespace af::reconcile
