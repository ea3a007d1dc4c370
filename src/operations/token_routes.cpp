#include <algorithm>

#include "base/crypto.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "il/grant.hpp"
#include "operations/commit.hpp"
#include "reconcile/topics.hpp"
#include "spec/normalise.hpp"
#include "spec/schema.hpp"

namespace af::operations {
namespace {

namespace topic = reconcile::topic;
using gateway::ExchangePtr;
using gateway::or_problem;

const spec::Field& token_schema() {
  using namespace spec::fields;
  static const spec::Field schema =
      object("", {text("Name").needed(), spec::patterns("Read"), spec::patterns("Write"),
                  spec::patterns("Manage"), spec::patterns("Stacks"), spec::patterns("Services"),
                  choice("Role", {"admin", "backup"}), text("Expires")});
  return schema;
}

Time expiry_from(const std::string& text, Time now) {
  if (text.empty()) return {};
  const auto span = parse_long_duration(text);
  const auto moment = span ? span : parse_timestamp(text);
  const Time expires = (span ? now : Time{}) + std::chrono::ceil<Time::duration>(moment.value_or(Duration{}));
  if (expires > now && expires < now + std::chrono::hours(24 * 36'600)) return expires;
  throw Error{Code::invalid,
              "Expected a duration such as 12h or 90d, or a time to come such as 2030-01-31T12:00:00Z, not " +
                  quote(text) + ".",
              "/Expires"};
}

il::Grant grant_asked_for(const Json& asked, const il::State& state, Time now) {
  il::Grant grant = il::parse_grant({text_of(dig(asked, "Name")), dump(asked)});
  grant.expires = expiry_from(text_of(dig(asked, "Expires")), now);
  il::Principal& rights = grant.principal;
  const bool has_patterns =
      !(rights.read.empty() && rights.write.empty() && rights.stacks.empty() && rights.services.empty());
  if (has_patterns == (rights.role != il::Role::none)) {
    throw Error{Code::invalid,
                "Give either topics to read or write, stacks or services to deploy; or else a role."};
  }
  const auto is_own = [&](const std::string& pattern) {
    return il::reaches_framework(state, lower(pattern));
  };
  if (rights.is_held() && std::ranges::none_of(rights.read, is_own) &&
      std::ranges::none_of(rights.write, is_own)) {
    for (const spec::Kind kind : spec::all_kinds) {
      rights.read.emplace_back(topic::of(kind));
      rights.write.emplace_back(topic::of(kind));
    }
    rights.read.insert(rights.read.end(),
                       {topic::current, topic::history, topic::events, topic::test_results});
    rights.write.emplace_back(topic::test_results);
  }
  return grant;
}

Json shown(il::Grant grant) {
  grant.hash.clear();
  grant.known_to.clear();
  grant.generation = 0;
  return to_json(grant);
}

void create_token(const Context& context, const ExchangePtr& exchange) {
  exchange->caller->need_admin("create tokens");
  std::vector<std::string> ignored;
  const Json asked = gateway::need(spec::normalise(token_schema(), exchange->small_body(), ignored));
  il::Grant grant = grant_asked_for(asked, exchange->caller->store.state(), context.loop.now());
  const std::string token = "af_" + random_hex(32);
  const std::string& name = grant.principal.name;
  grant.hash = il::hash_of_token(token);
  Transaction transaction;
  transaction.require(il::tokens_topic, name, Condition::absent)
      .put(il::tokens_topic, name, dump(to_json(grant)));
  exchange->client->commit(std::move(transaction), [exchange, grant, token](const Result<Commit>& commit) {
    if (!commit && commit.error().code == Code::condition_failed) {
      return exchange->reply(
          gateway::problem({Code::conflict, "There is a token " + quote(grant.principal.name) +
                                                " already. Revoke it first."}));
    }
    if (!commit) return exchange->reply(gateway::problem(commit.error()));
    Json answer = shown(grant);
    answer["Token"] = token;
    exchange->reply({.body = dump(answer), .headers = {{"Cache-Control", "no-store"}}});
  });
}

void list_tokens(const ExchangePtr& exchange) {
  exchange->caller->need_admin("list tokens");
  exchange->client->list(il::tokens_topic, {}, or_problem(exchange, [exchange](const Listing& listing) {
                           Json tokens = Json::array();
                           for (const EntryPtr& entry : listing.entries) {
                             tokens.emplace_back(shown(il::parse_grant(*entry)))
                                 .update({{"Changed", format_time(entry->time)}, {"By", entry->writer}});
                           }
                           exchange->reply(gateway::json_response(tokens));
                         }));
}

void revoke_token(const ExchangePtr& exchange) {
  exchange->caller->need_admin("revoke tokens");
  const std::string& name = exchange->arguments[0];
  if (name == "admin") {
    throw Error{Code::invalid, "To replace the admin's token, delete admin.token and restart afd."};
  }
  Transaction transaction{.idempotency = exchange->idempotency()};
  transaction.require(il::tokens_topic, name, Condition::present);
  name.starts_with(il::service_prefix)
      ? transaction.put(topic::controls, name.substr(il::service_prefix.size()), R"({"Action":"rekey"})")
      : transaction.erase(il::tokens_topic, name);
  exchange->client->commit(std::move(transaction), [exchange, name](const Result<Commit>& commit) {
    if (commit) return exchange->reply(gateway::json_response({{"Name", name}, {"Revoked", true}}));
    const bool is_missing = commit.error().code == Code::condition_failed;
    exchange->reply(gateway::problem(
        is_missing ? Error{Code::not_found, "There is no token " + quote(name) + ".", "", name}
                   : commit.error()));
  });
}

}  // namespace

void add_token_routes(gateway::Router& router, const Context& context) {
  router.add({"POST", "/_/tokens", {}, std::bind_front(create_token, std::cref(context))});
  router.add({"GET", "/_/tokens", {}, list_tokens});
  router.add({"DELETE", "/_/tokens/*", {}, revoke_token});
}

}  // namespace af::operations
