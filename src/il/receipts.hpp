#pragma once

#include <optional>

#include "il/draft.hpp"

// What lets a transaction be sent twice and applied once: its result, stored in the same commit.
namespace af::il {

/// Its transaction only records that the session has moved to the ticket's connection.
inline bool is_move(const Ticket& ticket) {
  return ticket.number == 0 && ticket.first_sent != 0;
}

/// The answer to a transaction that must not be evaluated, as it has been before.
std::optional<Result<Commit>> earlier_answer(Draft& draft, const Transaction& transaction);
/// `booted` is the revision at which VOLATILE values were last lost. A ticket that has `first_sent` and no
/// number moves its session to its connection: what earlier ones still bring is then refused.
Result<> keep_receipt(Draft& draft, const Transaction& transaction, const Commit& commit, Revision booted);

}  // namespace af::il
