#pragma once

#include "afd/settings.hpp"

namespace af::afd {

/// To standard error, a line each.
void set_up_logging(const Settings& settings);

}  // namespace af::afd
