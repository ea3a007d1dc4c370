#pragma once

#include <optional>

#include "reconcile/rollout.hpp"

// The checks that a task template passes before it is first written.
namespace af::reconcile {

/// The first dependency that does not run yet, or has not completed.
std::optional<Verdict> unmet_dependency(const View& view);

/// Sets `hold` or `image_check` if going to `target` would stop what runs for something that cannot start.
void check_update(const View& view, const Target& target, Progress& progress);

/// `Pending`, with what to do about it.
Verdict no_node_for(const View& view, const Target& target, const std::string& why);

}  // namespace af::reconcile
