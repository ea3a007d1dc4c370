#pragma once

#include <map>
#include <string>
#include <variant>

#include "reconcile/view.hpp"

namespace af::reconcile {

struct CreateObject {
  spec::Kind kind;
  Json body;

  const std::string& version() const;
};
struct RemoveObject {
  spec::Kind kind;
  std::string id;
  std::string name;
};
/// Erases a key of `AFRetired` that has served its purpose.
struct ForgetRetired {
  Revision revision;
};
using ObjectAction = std::variant<CreateObject, RemoveObject, ForgetRetired>;

/// A pure function: what is to be done about networks, configs and secrets. Creations are listed under
/// `ObjectVersion::key` without a version, the rest under their keys in `AFRetired`.
std::map<std::string, ObjectAction> plan_objects(const Catalog& catalog, const swarm::Snapshot& swarm);

/// What brings `AFObjectStates` up to date; it may have no operations. `notes` are as in a `View`.
Transaction object_state_changes(const Catalog& catalog, const swarm::Snapshot& swarm,
                                 const std::map<std::string, Notes>& notes);

/// The secrets that we made for services' credentials, and would not make now.
std::vector<const swarm::Object*> spare_credentials(const Catalog& catalog, const swarm::Snapshot& swarm);

/// The body that creates a declared object. Configs and secrets cannot change, so each version is an
/// object of its own: it has the declared name if that is free, and else that name with `suffix`.
Json object_body(spec::Kind kind, Json normal, const std::string& il_id, const std::string& version,
                 bool is_name_taken, const std::string& suffix);
/// In lower case, since Swarm lets no two of a kind differ in case alone.
std::set<std::string> taken_names(const std::vector<swarm::Object>& objects, spec::Kind kind);

}  // namespace af::reconcile
