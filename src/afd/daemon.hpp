#pragma once

#include "afd/settings.hpp"

namespace af::afd {

/// Wires the parts, and serves until SIGINT or SIGTERM. Throws if it cannot start.
void run(Settings settings);

}  // namespace af::afd
