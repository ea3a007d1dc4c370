#pragma once

#include "operations/deployment.hpp"
#include "operations/operations.hpp"

namespace af::operations {

/// The answer of `/_/plan`, from the events of a dry run.
Json plan_of(const Context& context, const std::vector<Change>& changes, const std::vector<Event>& events);

}  // namespace af::operations
