#pragma once

#include "il/draft.hpp"

// Writes to `internalTopics` and `internalTypes`. Both give the key.
namespace af::il {

Result<std::string> write_topic_list(Draft& draft, const Operation& operation);
Result<std::string> write_type_list(Draft& draft, const Operation& operation);

/// At the end of a transaction that wrote either: its files compile, and every stored value stays readable.
Result<> check_types(Draft& draft);

}  // namespace af::il
