#include "net/endpoint.hpp"

#include "base/files.hpp"
#include "base/local_daemon.hpp"
#include "base/text.hpp"

namespace af::net {

Result<Url> parse_url(std::string_view text) {
  text = trim(text);
  const std::size_t separator = text.find("://");
  const std::string scheme = separator == std::string::npos ? "http" : lower(text.substr(0, separator));
  std::string rest(text.substr(separator == std::string::npos ? 0 : separator + 3));
  Url url{scheme == "https"};
  if (const std::size_t at = rest.rfind('@'); at != std::string::npos) {
    const std::string login = rest.substr(0, at);
    url.token = url_decode(login.substr(login.find(':') + 1)).value_or("");
    rest.erase(0, at + 1);
  }
  while (rest.ends_with('/')) rest.pop_back();
  const std::size_t slash = std::min(rest.find('/'), rest.size());
  auto address = parse_address(rest.substr(0, slash), url.secure ? 443 : 80);
  if (!address || (scheme != "http" && !url.secure) || !is_word(rest, "-._~:/[]")) {
    return Error{Code::invalid, "AF_URL must look like http://127.0.0.1:7480 or https://HOST:PORT."};
  }
  // Only a URL that says so sends a token across the network in the clear.
  url.secure |= separator == std::string::npos && !is_loopback(*address);
  if (url.secure && address->port == 80 && !contains(rest.substr(0, slash), ":80")) address->port = 443;
  url.address = std::move(*address);
  url.path = rest.substr(slash);
  url.text = (url.secure ? "https://" : "http://") + rest;
  return url;
}

std::string url_from_environment() {
  return environment("AF_URL", "http://127.0.0.1:" + std::to_string(default_port));
}

std::string token_file_from_environment(const Url& url) {
  const std::filesystem::path folder = is_loopback(url.address) ? find_daemon(url.address.port) : "";
  return environment("AF_TOKEN_FILE", folder.empty() ? "" : folder / "admin.token");
}

Result<std::string> read_token(std::string token, const std::string& file) {
  if (token.empty() && !file.empty()) {
    auto text = read_file(file, 4096);
    if (!text) return text;
    token = without_bom(*text);
  }
  token = trim(token);
  if (printable(token) != token) return Error{Code::invalid, "A token is one line of text."};
  return token;
}

}  // namespace af::net
