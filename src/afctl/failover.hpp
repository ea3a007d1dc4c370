#pragma once

#include "afctl/connection.hpp"

// Which node of afd a request goes to. Each thread chooses by itself.
namespace af::afctl {

/// The one in use.
const Endpoint& endpoint();
/// Goes on to the next.
void pass_over();
/// Tries each node once. A write goes to a second one only under a key that makes the repeat harmless.
HttpAnswer send_to_any(HttpRequest request, const BodyReader& reader = {});
/// For a command that runs long, so that it outlasts the nodes in `AF_URL`.
void learn_members();

}  // namespace af::afctl
