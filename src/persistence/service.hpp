#pragma once

#include "service/runtime.hpp"

namespace af::persistence {

/// Restores if asked to, then backs up until a signal comes. Throws if it cannot go on.
void serve(const service::AwaitSignal& await_signal);

}  // namespace af::persistence
