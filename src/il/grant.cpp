#include "il/grant.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/crypto.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "il/draft.hpp"

namespace af::il {
namespace {

Grant grant_from(const std::string& name, const Json& stored) {
  const Json& role = dig(stored, "Role");
  return {{name,
           role == "admin"    ? Role::admin
           : role == "backup" ? Role::backup
                              : Role::none,
           texts_of(dig(stored, "Read")), texts_of(dig(stored, "Write")), texts_of(dig(stored, "Stacks")),
           texts_of(dig(stored, "Services")), texts_of(dig(stored, "Manage"))},
          text_of(dig(stored, "Hash")),
          static_cast<Revision>(integer_of(dig(stored, "Generation"))),
          parse_time(text_of(dig(stored, "Expires"))),
          text_of(dig(stored, "KnownTo"))};
}

}  // namespace

Json to_json(const Grant& grant) {
  const Principal& principal = grant.principal;
  Json stored = {{"Name", principal.name}, {"Read", principal.read}, {"Write", principal.write}};
  if (principal.role != Role::none) stored["Role"] = principal.is_admin() ? "admin" : "backup";
  if (!principal.stacks.empty()) stored["Stacks"] = principal.stacks;
  if (!principal.services.empty()) stored["Services"] = principal.services;
  if (!principal.manage.empty()) stored["Manage"] = principal.manage;
  if (!grant.known_to.empty()) stored["KnownTo"] = grant.known_to;
  if (!grant.hash.empty()) stored["Hash"] = grant.hash;
  if (grant.generation != 0) stored["Generation"] = grant.generation;
  if (grant.expires != Time{}) stored["Expires"] = format_time(grant.expires);
  return stored;
}

Grant parse_grant(const Entry& entry) {
  return grant_from(entry.key, json_of(entry.value));
}

Result<std::string> write_grant(Draft& draft, const Operation& operation) {
  const std::string& name = operation.key;
  if (name.starts_with(service_prefix) && !draft.writer().is_system()) {
    return Error{Code::forbidden, "A service's rights are the Topics of its spec."};
  }
  if (operation.kind != Operation::Kind::put) {
    draft.erase(tokens_topic, name);
    return name;
  }
  const std::string id = lower(name);
  if (name.empty() || name.size() > 64 || !is_word(name, "-_.@") || id == "admin" || id == "afd" ||
      id == "reconciler") {
    return Error{Code::invalid,
                 quote(name) +
                     " is no name for a token: use up to 64 letters, digits and \"-_.@\", and not "
                     "admin, afd or reconciler."};
  }
  const Json written = json_of(operation.value);
  const Grant grant = grant_from(name, written);
  if (to_json(grant) != written || grant.hash.empty()) {
    return Error{Code::invalid, "Tokens are made at /_/tokens, or by afctl token create."};
  }
  draft.put(tokens_topic, name, operation.value);
  return name;
}

std::string hash_of_token(std::string_view token) {
  // A token has 256 random bits, so a slow hash would add nothing.
  return digest_of(token);
}

std::string service_token(std::string_view key, const Grant& grant) {
  return "afs_" +
         keyed_fingerprint(key, fmt::format("token\n{}\n{}", grant.principal.name, grant.generation));
}

void audit_changes(Draft& draft) {
  for (std::size_t i = 0, count = draft.events().size(); i < count; ++i) {
    const Event event = draft.events()[i];
    const BuiltIn* built_in = draft.committed().built_in(lower(event.topic));
    if (built_in == nullptr || !built_in->admin_only) continue;
    const bool is_put = event.kind == Event::Kind::put;
    Json rights = is_put ? json_of(event.entry->value) : Json::object();
    for (const char* field : {"Name", "Hash", "Generation", "KnownTo"}) rights.erase(field);
    draft.put(audit_topic, fmt::format("{}{:016}.{:06}", audit_of_rights, draft.revision(), i),
              dump({{"Time", format_time(draft.time())},
                    {"Who", draft.writer().name},
                    {"Event", is_put ? "Granted" : "Revoked"},
                    {"What", event.topic + "/" + event.entry->key},
                    {"Detail", is_put ? dump(rights) : ""}}));
  }
}

}  // namespace af::il
