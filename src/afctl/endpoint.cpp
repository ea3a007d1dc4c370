#include "afctl/endpoint.hpp"

#include "afctl/exit.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "net/endpoint.hpp"

namespace af::afctl {

std::vector<Endpoint> find_endpoints() {
  std::vector<Endpoint> endpoints;
  std::string first_token;
  for (const std::string& text : split(net::url_from_environment(), ',')) {
    const auto url = net::parse_url(text);
    const auto token =
        url ? net::read_token(environment("AF_TOKEN", url->token), net::token_file_from_environment(*url))
            : url.error();
    if (!token) throw Stop{Exit::bad_input, token.error().message};
    if (first_token.empty()) first_token = *token;
    endpoints.push_back({.url = url->text, .token = *token, .ca_file = environment("AF_CA_FILE")});
  }
  // The nodes of a cluster share their tokens.
  for (Endpoint& endpoint : endpoints) {
    if (endpoint.token.empty()) endpoint.token = first_token;
  }
  return endpoints;
}

Options library_options(std::chrono::seconds timeout) {
  const std::vector<Endpoint> endpoints = find_endpoints();
  Options options{.token = endpoints[0].token, .ca_file = endpoints[0].ca_file, .timeout = timeout};
  for (const Endpoint& endpoint : endpoints) options.urls.push_back(endpoint.url);
  return options;
}

}  // namespace af::afctl
