#include "afctl/failover.hpp"

#include <algorithm>
#include <optional>

#include "base/crypto.hpp"
#include "base/json.hpp"

namespace af::afctl {
namespace {

using namespace std::chrono_literals;

/// The first is the one in use.
std::vector<Endpoint>& endpoints() {
  thread_local std::vector<Endpoint> found = find_endpoints();
  return found;
}

/// A node that is frozen takes connections, so only an answer shows that it is there.
void find_ready_node() {
  for (std::size_t left = endpoints().size(); left > 0; --left, pass_over()) {
    if (send(endpoint(), {.method = "GET", .path = "/readyz", .silence = 2s}).status == 200) return;
  }
}

}  // namespace

const Endpoint& endpoint() {
  return endpoints().front();
}

void pass_over() {
  std::rotate(endpoints().begin(), endpoints().begin() + 1, endpoints().end());
}

HttpAnswer send_to_any(HttpRequest request, const BodyReader& reader) {
  if (endpoints().size() == 1) return send(Endpoint(endpoint()), request, reader);
  thread_local const bool has_looked = (find_ready_node(), true);
  static_cast<void>(has_looked);
  if (request.method != "GET" && request.may_repeat) {
    request.headers.try_emplace("Idempotency-Key", random_hex(16));
  }
  bool has_read = false;
  const BodyReader noting = [&](std::string_view bytes) {
    has_read |= !bytes.empty();
    return reader(bytes);
  };
  std::optional<HttpAnswer> in_doubt;
  for (std::size_t left = endpoints().size();; pass_over()) {
    HttpAnswer answer = send(Endpoint(endpoint()), request, reader ? noting : nullptr);
    const bool is_open = !answer.was_not_sent() && (answer.status == 0 || answer.status == 504);
    if (!is_open && answer.status != 0 && answer.status != 503) return answer;
    if (is_open) in_doubt = answer;
    if (--left == 0 || has_read || (is_open && !request.may_repeat)) {
      return in_doubt.value_or(answer);
    }
  }
}

void learn_members() {
  const Json cluster = json_of(send(endpoint(), {.method = "GET", .path = "/_/cluster", .silence = 2s}).body);
  if (dig(cluster, "Members").size() < 2) return;
  const HttpAnswer authority = send(endpoint(), {.method = "GET", .path = "/_/ca", .silence = 2s});
  for (const Json& member : dig(cluster, "Members")) {
    const std::string& url = text_of(dig(member, "Url"));
    if (authority.status == 200 && url.starts_with("https://") &&
        std::ranges::count(endpoints(), url, &Endpoint::url) == 0) {
      endpoints().push_back({url, endpoint().token, "", authority.body});
    }
  }
}

}  // namespace af::afctl
