#pragma once

#include <optional>

#include "il/draft.hpp"

// What lets a transaction be sent twice and applied once: its result, stored in the same commit.
namespace af::il {

/// The answer to a transaction that must not be evaluated, as it has been before.
std::optional<Result<Commit>> earlier_answer(Draft& draft, const Transaction& transaction);
/// `booted` is the revision at which VOLATILE values were last lost. A ticket that has `first_sent` and no
/// number moves its session to its connection: what earlier ones still bring is then refused.
Result<> keep_receipt(Draft& draft, const Transaction& transaction, const Commit& commit, Revision booted);

}  // namespace af::il
