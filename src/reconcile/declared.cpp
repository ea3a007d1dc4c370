#include "reconcile/declared.hpp"

#include "base/crypto.hpp"
#include "base/text.hpp"
#include "swarm/model.hpp"

namespace af::reconcile {

Declared declared_from(spec::Document document) {
  Declared declared{document.name, document.stack, "", std::move(document.normal)};
  if (document.kind == spec::Kind::config) {
    declared.version = swarm::config_version(declared.normal);
  } else {
    Json fixed = declared.normal;
    fixed.erase("Stack");
    fixed.erase("Labels");
    declared.version = fingerprint(dump(fixed));
  }
  return declared;
}

std::string secret_pointer(const Declared& secret) {
  return dump({{"Name", secret.name}, {"Stack", secret.stack}, {"Id", secret.version}});
}

Declared parse_declared(spec::Kind kind, const Entry& entry) {
  const Json written = json_of(entry.value);
  if (kind == spec::Kind::secret) {
    return {entry.key, text_of(dig(written, "Stack")), text_of(dig(written, "Id"))};
  }
  return declared_from(*spec::parse_document(kind, written, entry.key));
}

std::string ObjectVersion::key() const {
  return spec::name_of(kind) + "/" + name + "/" + version;
}

ObjectVersion ObjectVersion::from_key(const std::string& key) {
  const std::vector<std::string> parts = split(key, '/');
  return {*spec::kind_of({{"Kind", parts.at(0)}}), parts.at(1), parts.at(2)};
}

std::string to_text(const ObjectState& state) {
  return dump({{"Version", state.version}, {"Refusal", state.refusal}});
}

ObjectState parse_object_state(const Entry& entry) {
  const Json stored = json_of(entry.value);
  return {text_of(dig(stored, "Version")), text_of(dig(stored, "Refusal"))};
}

}  // namespace af::reconcile
