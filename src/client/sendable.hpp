#pragma once

#include <initializer_list>
#include <string_view>

#include "af/client.hpp"

// afd closes the connection on a frame that it cannot take, which would fail other calls too. So such a
// call is refused before it is sent.
namespace af::client {

/// Of topics' names, keys and the like.
Result<> check_texts(std::initializer_list<std::string_view> texts);
Result<> check_sendable(const Transaction& transaction);

}  // namespace af::client
