#pragma once

#include "afd/settings.hpp"

namespace af::afd {

/// `afd restore`: builds an IL from a backup, in a data folder or in etcd. Returns false if parts of the
/// backup were damaged, and throws if it has built nothing.
bool restore(const Settings& settings);

}  // namespace af::afd
