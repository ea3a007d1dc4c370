#include "client/sendable.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace af::client {

Result<> check_texts(std::initializer_list<std::string_view> texts) {
  for (const std::string_view text : texts) {
    if (text.size() > 64 * limit::key_bytes) {
      return Error{Code::too_large, fmt::format("A key may have up to {} bytes.", limit::key_bytes)};
    }
    if (!is_utf8(text)) return Error{Code::invalid, quote(text) + " is not UTF-8."};
  }
  return {};
}

Result<> check_sendable(const Transaction& transaction) {
  const Idempotency& given = transaction.idempotency;
  constexpr std::size_t framing = 32;
  std::size_t bytes = 4 * framing + given.key.size() + given.request.size() + given.memo.size();
  if (!is_utf8(given.key) || !is_utf8(given.memo)) {
    return Error{Code::invalid, "An idempotency key and its memo are UTF-8."};
  }
  for (const Condition& each : transaction.conditions) {
    if (auto checked = check_texts({each.topic, each.key}); !checked) return checked;
    bytes += framing + each.topic.size() + each.key.size();
  }
  for (const Operation& each : transaction.operations) {
    if (auto checked = check_texts({each.topic, each.key, each.type}); !checked) return checked;
    bytes += framing + each.topic.size() + each.key.size() + each.value.size() + each.type.size();
  }
  if (bytes <= limit::request_bytes &&
      transaction.operations.size() + transaction.conditions.size() <= limit::operations) {
    return {};
  }
  return Error{Code::too_large,
               fmt::format("A transaction may have up to {} operations and conditions, and {} bytes.",
                           limit::operations, limit::request_bytes)};
}

}  // namespace af::client
