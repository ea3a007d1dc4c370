#include "reconcile/credentials.hpp"

#include <algorithm>

#include "base/crypto.hpp"
#include "il/draft.hpp"
#include "reconcile/topics.hpp"
#include "spec/service.hpp"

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

/// The lists are sorted.
bool is_wider(const il::Principal& next, const il::Principal& before) {
  return next.role > before.role || !std::ranges::includes(before.read, next.read) ||
         !std::ranges::includes(before.write, next.write) ||
         !std::ranges::includes(before.manage, next.manage);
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
    return (name == "AF_URL=" || name == "AF_SERVICE_ID=" || name == "AF_TOKEN_FILE=" ||
            name == "AF_CA_FILE=") &&
           std::ranges::none_of(set_by_spec, [&](const std::string& each) { return each.starts_with(name); });
  });
  return taken;
}

std::string grant_key(const std::string& service) {
  return std::string(il::service_prefix) + service;
}

void settle_grant(il::Draft& draft, const spec::Document& service, bool with_new_token, Controls& controls) {
  const std::string key = grant_key(service.name);
  const EntryPtr stored = draft.get(il::tokens_topic, key);
  const il::Grant before = stored ? il::parse_grant(*stored) : il::Grant{};
  const auto patterns = [&](const char* list) { return texts_of(dig(service.normal, "Topics", list)); };
  il::Grant grant{{.name = key,
                   .role = draft.get(topic::roles, service.name) ? il::Role::backup : il::Role::none,
                   .read = patterns("Read"),
                   .write = patterns("Write"),
                   .manage = patterns("Manage")}};
  // Once given, a token stays, if with no rights: running containers could not be handed another.
  controls.pins.credentials = is_wider(grant.principal, {}) || (stored && !with_new_token);
  if (!controls.pins.credentials) return draft.erase(il::tokens_topic, key);

  const il::Principal& writer = draft.writer();
  // Whoever deployed it may have copied the token, and must not gain what another now gives.
  if (!before.known_to.empty() && before.known_to != writer.name &&
      is_wider(grant.principal, before.principal)) {
    with_new_token = true;
  }
  const bool keeps_token = stored && !with_new_token;
  // A job gets its new token with its next run.
  if (stored && !keeps_token && draft.get(topic::desired, service.name) && !spec::is_job(service.normal)) {
    controls.restart = draft.revision();
  }
  grant.generation = keeps_token ? before.generation : draft.revision();
  grant.known_to = keeps_token ? before.known_to : "";
  if (!writer.is_admin() && grant.known_to != writer.name) {
    grant.known_to = grant.known_to.empty() ? writer.name : "*";
  }
  std::string text = dump(to_json(grant));
  if (!stored || stored->value != text) draft.put(il::tokens_topic, key, std::move(text));
}

}  // namespace af::reconcile
