#include "swarm/fault.hpp"

#include "base/text.hpp"
#include "swarm/model.hpp"

namespace af::swarm {

Fault classify(const net::HttpMessage& response) {
  using Kind = Fault::Kind;
  const Json body = json_of(response.body);
  const std::string& text = body.is_object() ? text_of(dig(body, "message")) : response.body;
  const auto says = [&](std::string_view part) { return contains(text, part); };
  const auto kind = [&] {
    if (response.status == 404) return Kind::not_found;
    if (response.status == 409) return Kind::name_taken;
    if (response.status == 400 && says("client version")) return Kind::version;
    if (response.status < 500 || response.status == 501) return Kind::refused;
    if (says("update out of sequence")) return Kind::stale;
    if (says("not a swarm manager") || says("needs to be unlocked")) return Kind::not_a_manager;
    if (says("lost leader") || says("have a leader") || says("cluster leader") || says("deadline exceeded") ||
        says("raft: ")) {
      return Kind::no_quorum;
    }
    if (response.status != 500 || says("code = Unavailable") || says("code = Canceled")) {
      return Kind::unreachable;
    }
    return Kind::refused;
  }();
  return {kind, text.empty() ? "status " + std::to_string(response.status) : scrubbed(text)};
}

}  // namespace af::swarm
