#pragma once

#include "gateway/router.hpp"

namespace af::gateway {

/// A link must not hold a token, since links end up in histories and logs. It holds a code instead, for
/// which this node gives the token once.
void add_sign_in_routes(Router& router, Loop& loop);

}  // namespace af::gateway
