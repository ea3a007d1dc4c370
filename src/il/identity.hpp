#pragma once

#include <string>

#include "base/crypto.hpp"

namespace af::il {

inline std::uint64_t random_epoch() {
  return std::stoull(random_hex(4), nullptr, 16) + 1;
}

/// By default, that of a new IL.
struct Identity {
  std::string id = random_hex(12);
  std::uint64_t epoch = random_epoch();
};

}  // namespace af::il
