#include <fmt/format.h>

#include <unordered_map>

#include "base/text.hpp"
#include "gateway/topic_routes.hpp"
#include "gateway/transaction_text.hpp"

namespace af::gateway {
namespace {

constexpr Duration request_patience = std::chrono::seconds(2);

std::string outcome_text(const Commit::Outcome& outcome, std::string_view reply = {}) {
  return fmt::format(R"({{"key":{},"revision":{}{}{}}})", json_string(outcome.key), outcome.revision,
                     reply.empty() ? "" : ",\"reply\":", reply);
}

std::string outcomes_text(const std::vector<Commit::Outcome>& outcomes) {
  std::vector<std::string> texts;
  texts.reserve(outcomes.size());
  for (const Commit::Outcome& outcome : outcomes) texts.push_back(outcome_text(outcome));
  return "[" + join(texts, ",") + "]";
}

/// Requests that were written, and what services have made of them so far.
class Requests {
 public:
  Requests(std::vector<Commit::Outcome> outcomes, bool as_array)
      : outcomes_(std::move(outcomes)), replies_(outcomes_.size()), as_array_(as_array) {
    for (std::size_t i = 0; i < outcomes_.size(); ++i) pending_[outcomes_[i].key] = i;
  }

  /// Returns true when none is pending any more.
  bool note(const Update& update) {
    for (const Event& event : update.events) {
      is_dropped_ = event.kind == Event::Kind::drop && !pending_.empty();
      if (is_dropped_) return true;
      const auto found = pending_.find(event.entry->key);
      if (found == pending_.end() || event.kind == Event::Kind::put) continue;
      replies_[found->second] = event.entry->value;
      if (event.kind == Event::Kind::refuse) refused_ = found->second;
      pending_.erase(found);
    }
    return pending_.empty();
  }

  Response answer() const {
    if (is_dropped_) {
      return problem({Code::no_topic, "The topic was removed before a service had consumed the request."});
    }
    std::vector<std::string> texts;
    for (std::size_t i = 0; i < outcomes_.size(); ++i) {
      texts.push_back(outcome_text(outcomes_[i], replies_[i]));
    }
    const std::string body = as_array_ ? "[" + join(texts, ",") + "]" : texts[0];
    if (!refused_) return {pending_.empty() ? 200 : 202, body};
    const std::string& reply = replies_[*refused_];
    return problem(409, "refused",
                   {Code::conflict, "The service refused the request.", "", outcomes_[*refused_].key},
                   (reply.empty() ? "" : ",\"reply\":" + reply) + (as_array_ ? ",\"results\":" + body : ""));
  }

 private:
  std::vector<Commit::Outcome> outcomes_;
  std::vector<std::string> replies_;
  bool as_array_;
  bool is_dropped_ = false;
  std::unordered_map<std::string, std::size_t> pending_;
  std::optional<std::size_t> refused_;
};

void await_replies(Loop& loop, const ExchangePtr& exchange, const Commit& commit, bool as_array) {
  const auto requests = std::make_shared<Requests>(commit.outcomes, as_array);
  const auto answer = [exchange, requests] { exchange->reply(requests->answer()); };
  exchange->hold(loop.after(request_patience, answer));
  const WatchRequest watched{{exchange->arguments[0]}, as_array ? "" : commit.outcomes[0].key, commit.cursor};
  exchange->hold(exchange->client->watch(watched, [requests, answer](const Result<Update>& update) {
    if (!update || requests->note(*update)) answer();
  }));
}

/// The transaction that a request's headers begin.
Transaction begin_transaction(const Exchange& exchange, const std::string& key) {
  Transaction transaction{.idempotency = exchange.idempotency()};
  for (const auto& [name, value] : exchange.request.headers) {
    const bool matches = equal_ignoring_case(name, "If-Match");
    if (!matches && !equal_ignoring_case(name, "If-None-Match")) continue;
    if (key.empty()) {
      throw Error{Code::invalid, name + " needs the key in the path. For several keys, use /_/txn."};
    }
    const bool quoted = value.size() > 2 && value.starts_with('"') && value.ends_with('"');
    const auto revision = parse_number<Revision>(quoted ? value.substr(1, value.size() - 2) : value);
    if (value != "*" && !(matches && revision)) {
      throw Error{Code::invalid,
                  matches ? "If-Match takes one revision, or *." : "On a write, If-None-Match takes only *."};
    }
    transaction.require(exchange.arguments[0], key,
                        matches ? revision.value_or(Condition::present) : Condition::absent);
  }
  return transaction;
}

void put_values(Loop& loop, const ExchangePtr& exchange) {
  const std::string& topic = exchange->arguments[0];
  const std::string key = exchange->arguments.size() > 1 ? exchange->arguments[1] : "";
  Transaction transaction = begin_transaction(*exchange, key);
  const std::string_view body = without_bom(exchange->request.body);
  const bool as_array = key.empty() && trim(body).starts_with('[');
  if (as_array) {
    need(check_json(body));
    for (const RawMember& element : raw_members(body, limit::operations + 1)) {
      transaction.put(topic, "", std::string(element.text));
    }
    // So that an empty array, too, is refused on an unknown topic.
    if (transaction.operations.empty()) transaction.require(topic, "", Condition::absent);
  } else {
    transaction.put(topic, key, std::string(body));
  }
  exchange->client->commit(std::move(transaction), [&loop, exchange, as_array](Result<Commit> commit) {
    if (!commit) {
      Error& error = commit.error();
      if (as_array && (error.index || !error.pointer.empty())) {
        error.pointer.insert(0, fmt::format("/{}", error.index.value_or(0)));
      }
      exchange->reply(problem(error));
    } else if (!commit->outcomes.empty() && commit->outcomes[0].request) {
      await_replies(loop, exchange, *commit, as_array);
    } else if (as_array) {
      exchange->reply({.body = outcomes_text(commit->outcomes)});
    } else {
      exchange->reply(
          {.body = outcome_text(commit->outcomes[0]), .headers = {etag(commit->outcomes[0].revision)}});
    }
  });
}

void delete_key(const ExchangePtr& exchange) {
  const std::string& topic = exchange->arguments[0];
  const std::string& key = exchange->arguments[1];
  Transaction transaction = begin_transaction(*exchange, key);
  exchange->client->commit(
      std::move(transaction.erase(topic, key)), or_problem(exchange, [exchange](const Commit& commit) {
        const Commit::Outcome& outcome = commit.outcomes[0];
        if (outcome.revision != 0) return exchange->reply({.body = outcome_text(outcome)});
        exchange->reply(
            problem({Code::not_found, "There is no key " + quote(outcome.key) + ".", "", outcome.key}));
      }));
}

void run_transaction(const ExchangePtr& exchange) {
  Transaction transaction = need(parse_transaction(without_bom(exchange->request.body)));
  transaction.idempotency = begin_transaction(*exchange, "").idempotency;
  exchange->client->commit(std::move(transaction), [exchange](Result<Commit> commit) {
    if (commit) {
      return exchange->reply({.body = fmt::format(R"({{"revision":{},"results":{}}})",
                                                  commit->cursor.revision, outcomes_text(commit->outcomes))});
    }
    Error& error = commit.error();
    if (error.index || !error.pointer.empty()) {
      error.pointer = fmt::format("/operations/{}{}{}", error.index.value_or(0),
                                  error.pointer.empty() ? "" : "/value", error.pointer);
    }
    exchange->reply(problem(error));
  });
}

}  // namespace

void add_write_routes(Router& router, Loop& loop) {
  const Handler put = [&loop](const ExchangePtr& exchange) { put_values(loop, exchange); };
  // A write finds out by itself whether this node is behind.
  const auto add = [&](const char* methods, const char* pattern, const Handler& handler) {
    router.add({.methods = methods, .pattern = pattern, .handler = handler, .reads = false});
  };
  add("POST PUT", "/*/values/**", put);
  add("POST", "/*/values", put);
  add("DELETE", "/*/values/**", delete_key);
  add("DELETE", "/*/keys/**", delete_key);
  add("POST", "/_/txn", run_transaction);
}

}  // namespace af::gateway
