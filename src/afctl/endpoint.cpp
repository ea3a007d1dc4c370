#include "afctl/endpoint.hpp"

#include "afctl/exit.hpp"
#include "base/files.hpp"
#include "net/endpoint.hpp"

namespace af::afctl {

Endpoint find_endpoint() {
  const auto url = net::parse_url(net::url_from_environment());
  const auto token =
      url ? net::read_token(environment("AF_TOKEN", url->token), net::token_file_from_environment(*url))
          : url.error();
  if (!token) throw Stop{Exit::bad_input, token.error().message};
  return {.url = url->text, .token = *token, .ca_file = environment("AF_CA_FILE")};
}

}  // namespace af::afctl
