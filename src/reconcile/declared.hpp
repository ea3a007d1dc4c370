#pragma once

#include <string>

#include "af/client.hpp"
#include "spec/document.hpp"

namespace af::reconcile {

/// An entry of `AFNetworks`, `AFConfigs` or `AFSecrets`.
struct Declared {
  std::string name;
  std::string stack;
  /// Of a network or config, a hash of what cannot be changed in place. Of a secret, its ID in Swarm.
  std::string version;
  /// Null for a secret, whose value only Swarm has.
  Json normal;
};

Declared declared_from(spec::Document document);
/// The one text that `AFSecrets` takes for this secret.
std::string secret_pointer(const Declared& secret);
/// The entry has passed its hook.
Declared parse_declared(spec::Kind kind, const Entry& entry);

/// One version of a network, config or secret; or, with an empty `version`, just its name.
struct ObjectVersion {
  spec::Kind kind = spec::Kind::network;
  std::string name;
  std::string version;

  /// Its key in `AFRetired`; without a version, the key of the declared one in `AFVersions`.
  std::string key() const;
  static ObjectVersion from_key(const std::string& key);
};

/// A value of `AFObjectStates`: what became of a declared network or config, for the nodes that do not lead.
/// One that is still to be made has none.
struct ObjectState {
  std::string version;
  /// Why the engine will not make it; empty if the swarm has it.
  std::string refusal;
  bool operator==(const ObjectState&) const = default;
};
std::string to_text(const ObjectState& state);
ObjectState parse_object_state(const Entry& entry);

}  // namespace af::reconcile
