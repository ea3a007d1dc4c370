#pragma once

#include <optional>

#include "reconcile/view.hpp"

// A backup may be old, so the IL that was built from one changes no service until the operator says so.
namespace af::reconcile {

/// Why a restored service waits for the operator. None once it runs as the backup has it, or has been written
/// since; then the record stops waiting for good.
std::optional<Verdict> hold_restored(const View& view, Record& record);

}  // namespace af::reconcile
