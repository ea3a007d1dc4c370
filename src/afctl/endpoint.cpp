#include "afctl/endpoint.hpp"

#include "afctl/exit.hpp"
#include "base/files.hpp"
#include "base/local_daemon.hpp"
#include "base/text.hpp"
#include "net/stream.hpp"

namespace af::afctl {

Endpoint find_endpoint() {
  const std::string given(trim(environment("AF_URL", "http://127.0.0.1:" + std::to_string(default_port))));
  const std::size_t separator = given.find("://");
  const std::string scheme = separator == std::string::npos ? "http" : lower(given.substr(0, separator));
  std::string rest = given.substr(separator == std::string::npos ? 0 : separator + 3);
  Endpoint endpoint{.token = environment("AF_TOKEN"), .ca_file = environment("AF_CA_FILE")};
  if (const std::size_t at = rest.rfind('@'); at != std::string::npos) {
    const std::string login = rest.substr(0, at);
    if (endpoint.token.empty()) endpoint.token = url_decode(login.substr(login.find(':') + 1)).value_or("");
    rest.erase(0, at + 1);
  }
  while (rest.ends_with('/')) rest.pop_back();
  const auto address = net::parse_address(rest.substr(0, rest.find('/')), scheme == "https" ? 443 : 80);
  if (!address || (scheme != "http" && scheme != "https") || !is_word(rest, "-._~:/[]")) {
    throw Stop{Exit::bad_input, "AF_URL must look like http://127.0.0.1:7480 or https://HOST:PORT."};
  }
  endpoint.url = scheme + "://" + rest;

  std::string token_file = environment("AF_TOKEN_FILE");
  if (token_file.empty() && net::is_loopback(*address)) {
    if (const std::filesystem::path folder = find_daemon(address->port); !folder.empty()) {
      token_file = folder / "admin.token";
    }
  }
  if (endpoint.token.empty() && !token_file.empty()) {
    const auto text = read_file(token_file, 4096);
    if (!text) throw Stop{Exit::bad_input, text.error().message};
    endpoint.token = without_bom(*text);
  }
  endpoint.token = trim(endpoint.token);
  if (printable(endpoint.token) != endpoint.token) {
    throw Stop{Exit::bad_input, "A token is one line of text."};
  }
  return endpoint;
}

}  // namespace af::afctl
