#include "swarm/docker_host.hpp"

#include <filesystem>

#include "base/files.hpp"
#include "base/text.hpp"

namespace af::swarm {

std::string docker_config_folder() {
  return environment("DOCKER_CONFIG", environment("HOME", "/root") + "/.docker");
}

DockerHost docker_host_from_environment() {
  const bool wants_tls = !environment("DOCKER_TLS_VERIFY").empty() || !environment("DOCKER_TLS").empty();
  return {environment("DOCKER_HOST", "unix:///var/run/docker.sock"),
          environment("DOCKER_CERT_PATH", wants_tls ? docker_config_folder() : "")};
}

Result<net::Address> address_of(const DockerHost& host) {
  const std::size_t separator = host.url.find("://");
  const std::string scheme = separator == std::string::npos ? "tcp" : lower(host.url.substr(0, separator));
  std::string place = host.url.substr(separator == std::string::npos ? 0 : separator + 3);
  if (scheme == "unix" && !place.empty()) return net::Address{.path = place};
  if (scheme != "tcp" && scheme != "http" && scheme != "https") {
    return Error{Code::invalid,
                 "The Docker host " + quote(host.url) + " is neither unix://PATH nor tcp://HOST:PORT."};
  }
  if (place.ends_with('/')) place.pop_back();
  const bool secure = scheme == "https" || !host.certificates.empty();
  auto address = net::parse_address(place, secure ? 2376 : 2375);
  if (!address || !secure) return address;

  net::TlsFiles files;
  if (!host.certificates.empty()) {
    files.authority = host.certificates + "/ca.pem";
    // An engine may ask for no certificate of its clients.
    if (std::filesystem::exists(host.certificates + "/cert.pem")) {
      files.certificate = host.certificates + "/cert.pem";
      files.key = host.certificates + "/key.pem";
    }
  }
  auto tls = net::load_tls(files);
  if (!tls) return tls.error();
  address->tls = *tls;
  return address;
}

}  // namespace af::swarm
