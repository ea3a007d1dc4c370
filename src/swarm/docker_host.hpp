#pragma once

#include <string>

#include "net/stream.hpp"

namespace af::swarm {

/// How Docker's own variables, or afd's flags, describe an engine.
struct DockerHost {
  /// `unix://PATH`, `tcp://HOST[:PORT]` or `https://HOST[:PORT]`.
  std::string url;
  /// A folder with ca.pem, cert.pem and key.pem. If it is set, TCP uses TLS.
  std::string certificates;
};

/// Docker's folder of settings: `DOCKER_CONFIG`, or `~/.docker`.
std::string docker_config_folder();
/// From `DOCKER_HOST`, `DOCKER_CERT_PATH` and `DOCKER_TLS_VERIFY`, with Docker's defaults.
DockerHost docker_host_from_environment();
Result<net::Address> address_of(const DockerHost& host);

}  // namespace af::swarm
