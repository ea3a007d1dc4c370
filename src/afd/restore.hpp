#pragma once

#include "afd/settings.hpp"

namespace af::afd {

/// `afd restore`: builds the IL of an empty data folder from a backup. Returns false if parts of the backup
/// were damaged, and throws if it has built nothing.
bool restore(const Settings& settings);

}  // namespace af::afd
