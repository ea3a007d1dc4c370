#include "il/receipts.hpp"

#include <fmt/format.h>

#include "base/crypto.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace af::il {
namespace {

/// The hash keeps principals apart, whatever their names hold.
std::string receipt_key(const Draft& draft, const Idempotency& idempotency) {
  return fingerprint(draft.writer().name) + idempotency.key;
}

std::string session_prefix(const Draft& draft, const Ticket& ticket) {
  constexpr std::size_t slashes_and_slot = 7;
  std::string prefix;
  prefix.reserve(ticket.session.size() + draft.writer().name.size() + slashes_and_slot);
  ((((prefix += '/') += ticket.session) += '/') += draft.writer().name) += '/';
  return prefix;
}

/// Of the receipt that names the connection to which a session has moved.
std::string connection_key(const Draft& draft, const Ticket& ticket) {
  return '@' + ticket.session + '/' + draft.writer().name;
}

/// A node that was paused may still hold transactions that their sender has since sent to another.
bool has_moved_on(Draft& draft, const Ticket& ticket) {
  const EntryPtr latest =
      ticket.connection == 0 ? nullptr : draft.get(volatile_receipts_topic, connection_key(draft, ticket));
  return latest && latest->revision > ticket.connected_at &&
         latest->value != std::to_string(ticket.connection);
}

std::string request_of(const Transaction& transaction) {
  if (!transaction.idempotency.request.empty()) return fingerprint(transaction.idempotency.request);
  std::string parts;
  const auto add = [&](const std::string& text) {
    parts.append(std::to_string(text.size())).append(":").append(text);
  };
  for (const Condition& each : transaction.conditions) {
    for (const std::string& part : {each.topic, each.key, std::to_string(each.revision)}) add(part);
  }
  for (const Operation& each : transaction.operations) {
    parts += static_cast<char>('a' + static_cast<int>(each.kind));
    for (const std::string* part : {&each.topic, &each.key, &each.value, &each.type}) add(*part);
  }
  return fingerprint(parts);
}

Json outcomes_json(const Commit& commit) {
  Json outcomes = Json::array();
  for (const Commit::Outcome& each : commit.outcomes) {
    outcomes.push_back({each.key, each.revision, each.request});
  }
  return outcomes;
}

Commit repeat_of(const Entry& receipt, const Json& outcomes) {
  Commit commit{.cursor = {.revision = receipt.revision}, .repeated = true};
  for (const Json& outcome : outcomes) {
    commit.outcomes.push_back({outcome[0], outcome[1], outcome[2], outcome[1] == receipt.revision});
  }
  return commit;
}

/// A ticket's receipt is its number and, unless each operation simply changed its key, the outcomes.
std::optional<Result<Commit>> answer_to_ticket(Draft& draft, const Transaction& transaction) {
  bool is_overtaken = false;
  for (const char* topic : {receipts_topic, volatile_receipts_topic}) {
    for (const EntryPtr& receipt : draft.list(topic, session_prefix(draft, transaction.ticket))) {
      const std::string_view text = receipt->value;
      const std::string_view digits = text.substr(0, text.find('['));
      const std::uint64_t number = parse_number<std::uint64_t>(digits).value_or(0);
      is_overtaken |= number > transaction.ticket.number;
      if (number != transaction.ticket.number) continue;
      if (digits.size() < text.size()) return repeat_of(*receipt, json_of(text.substr(digits.size())));
      Commit commit = repeat_of(*receipt, Json::array());
      for (const Operation& each : transaction.operations) {
        commit.outcomes.push_back({each.key, receipt->revision, false, true});
      }
      return commit;
    }
  }
  if (!is_overtaken) return std::nullopt;
  // To apply it now would put it behind a later one.
  return Error{Code::in_doubt,
               "The answer was lost with the connection. Most likely the transaction had been refused."};
}

bool is_plain(const Transaction& transaction, const Commit& commit) {
  for (std::size_t i = 0; i < commit.outcomes.size(); ++i) {
    const Commit::Outcome& outcome = commit.outcomes[i];
    if (!outcome.changed || outcome.request || outcome.key != transaction.operations[i].key) return false;
  }
  return true;
}

}  // namespace

std::optional<Result<Commit>> earlier_answer(Draft& draft, const Transaction& transaction) {
  const Ticket& ticket = transaction.ticket;
  if (has_moved_on(draft, ticket)) {
    return Error{Code::unauthenticated, "The session has moved to another connection."};
  }
  const std::string& key = transaction.idempotency.key;
  const EntryPtr receipt =
      key.empty() ? nullptr : draft.get(receipts_topic, receipt_key(draft, transaction.idempotency));
  if (!receipt) {
    return ticket.number != 0 && ticket.first_sent != 0 && !transaction.dry_run
               ? answer_to_ticket(draft, transaction)
               : std::nullopt;
  }
  const Json stored = json_of(receipt->value);
  if (dig(stored, "request") != request_of(transaction)) {
    return Error{Code::conflict, "This idempotency key was already used for a different request."};
  }
  Commit commit = repeat_of(*receipt, dig(stored, "outcomes"));
  commit.memo = text_of(dig(stored, "memo"));
  return commit;
}

Result<> keep_receipt(Draft& draft, const Transaction& transaction, const Commit& commit, Revision booted) {
  const Ticket& ticket = transaction.ticket;
  if (transaction.dry_run) return {};
  if (!transaction.idempotency.key.empty()) {
    draft.put(receipts_topic, receipt_key(draft, transaction.idempotency),
              dump({{"request", request_of(transaction)},
                    {"outcomes", outcomes_json(commit)},
                    {"memo", transaction.idempotency.memo}}));
  }
  if (is_move(ticket)) {
    draft.put(volatile_receipts_topic, connection_key(draft, ticket), std::to_string(ticket.connection));
  }
  if (ticket.number != 0) {
    // A receipt as durable as the write, so that a VOLATILE one needs no disk.
    const bool is_persistent = draft.has_persistent_events();
    if (!is_persistent && !draft.events().empty() && ticket.first_sent != 0 && ticket.first_sent < booted) {
      return Error{Code::in_doubt,
                   "The IL has restarted, and cannot tell whether it had applied this VOLATILE write."};
    }
    draft.put(
        is_persistent ? receipts_topic : volatile_receipts_topic,
        session_prefix(draft, ticket) + std::to_string(ticket.slot),
        std::to_string(ticket.number) + (is_plain(transaction, commit) ? "" : dump(outcomes_json(commit))));
  }
  return {};
}

}  // namespace af::il
