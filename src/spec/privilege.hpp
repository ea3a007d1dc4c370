#pragma once

#include "spec/document.hpp"

namespace af::spec {

/// Refuses a document that could reach beyond its own containers, and so is for an admin alone. It goes by a
/// list of what is allowed, so a field that is added to the schema is refused until someone has judged it.
Result<> check_unprivileged(const Document& document);

}  // namespace af::spec
