#pragma once

#include <string_view>

#include "af/client.hpp"

namespace af::gateway {

/// Reads the body of `POST /_/txn`. Values keep their text.
Result<Transaction> parse_transaction(std::string_view text);

}  // namespace af::gateway
