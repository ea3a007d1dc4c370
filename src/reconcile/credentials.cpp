#include "reconcile/credentials.hpp"

#include <algorithm>

#include "base/crypto.hpp"
#include "il/draft.hpp"
#include "reconcile/topics.hpp"

namespace af::reconcile {
namespace {

constexpr const char* token_file = "af-token";
constexpr const char* authority_file = "af-ca.pem";

/// Moves the elements of a list that `is_taken` holds for into `taken`.
template <class Predicate>
void move_out(Json& container, const char* list, Json& taken, Predicate is_taken) {
  Json kept = Json::array();
  for (const Json& each : dig(container, list)) (is_taken(each) ? taken : kept).push_back(each);
  container[list] = std::move(kept);
  if (container[list].empty()) container.erase(list);
}

}  // namespace

std::vector<CredentialFile> credential_files(const Contact& contact, const il::Grant& grant) {
  const std::string token = il::service_token(contact.key, grant);
  const std::string service = grant.principal.name.substr(il::service_prefix.size());
  // No declared name has a colon.
  return {
      {{spec::Kind::secret, "af:token:" + service, fingerprint(token)}, token, token_file, "AF_TOKEN_FILE"},
      {{spec::Kind::secret, "af:ca", fingerprint(contact.authority)},
       contact.authority,
       authority_file,
       "AF_CA_FILE"}};
}

bool is_credential(const std::string& declared_name) {
  return declared_name.starts_with("af:");
}

Json take_credentials(Json& container, const Json& own) {
  Json taken;
  if (!container.contains("Secrets")) return taken;
  move_out(container, "Secrets", taken, [&](const Json& secret) {
    const Json& file = dig(secret, "File", "Name");
    return (file == token_file || file == authority_file) &&
           text_of(dig(secret, "SecretName")).starts_with("af.");
  });
  if (taken.is_null()) return taken;
  const std::vector<std::string> set_by_spec = texts_of(dig(own, "Env"));
  move_out(container, "Env", taken, [&](const Json& entry) {
    const std::string name = text_of(entry).substr(0, text_of(entry).find('=') + 1);
    return (name == "AF_URL=" || name == "AF_TOKEN_FILE=" || name == "AF_CA_FILE=") &&
           std::ranges::none_of(set_by_spec, [&](const std::string& each) { return each.starts_with(name); });
  });
  return taken;
}

std::string grant_key(const std::string& service) {
  return std::string(il::service_prefix) + service;
}

bool settle_grant(il::Draft& draft, const spec::Document& service, bool with_new_token) {
  const std::string key = grant_key(service.name);
  const EntryPtr stored = draft.get(il::tokens_topic, key);
  il::Grant grant{{key, draft.get(topic::roles, service.name) ? il::Role::backup : il::Role::none,
                   texts_of(dig(service.normal, "Topics", "Read")),
                   texts_of(dig(service.normal, "Topics", "Write"))}};
  const bool has_rights = grant.principal.role != il::Role::none || !grant.principal.read.empty() ||
                          !grant.principal.write.empty();
  // Once given, a token stays, if with no rights: running containers could not be handed another.
  if (!has_rights && (!stored || with_new_token)) {
    draft.erase(il::tokens_topic, key);
    return false;
  }
  grant.generation = stored && !with_new_token ? il::parse_grant(*stored).generation : draft.revision();
  std::string text = dump(to_json(grant));
  if (!stored || stored->value != text) draft.put(il::tokens_topic, key, std::move(text));
  return true;
}

}  // namespace af::reconcile
