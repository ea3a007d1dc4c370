#pragma once

#include "afd/settings.hpp"

namespace af::afd {

/// Moves the IL between the data folder and etcd, and leaves the old place unusable, so that it cannot fork.
/// It can be run again after a crash. Throws.
void migrate(const Settings& settings);

}  // namespace af::afd
