#pragma once

#include <string>

namespace af::afctl {

struct Endpoint {
  /// Without credentials or a last slash.
  std::string url;
  std::string token;
  /// Whom to trust for HTTPS, beside the system's authorities.
  std::string ca_file;
};

/// From `AF_URL`, `AF_TOKEN`, `AF_TOKEN_FILE` and `AF_CA_FILE`, or else a local afd's. Throws `Stop`.
Endpoint find_endpoint();

}  // namespace af::afctl
