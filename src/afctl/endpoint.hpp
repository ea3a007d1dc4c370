#pragma once

#include <string>
#include <vector>

#include "af/il.hpp"

namespace af::afctl {

struct Endpoint {
  /// Without credentials or a last slash.
  std::string url;
  std::string token;
  /// Whom to trust for HTTPS, beside the system's authorities.
  std::string ca_file;
  /// Or, for a node that another has named, the only one to trust, as PEM.
  std::string authority;
};

/// From `AF_URL`, `AF_TOKEN`, `AF_TOKEN_FILE` and `AF_CA_FILE`, or else a local afd's. Throws `Stop`.
std::vector<Endpoint> find_endpoints();
/// The same, for commands that use the library.
Options library_options(std::chrono::seconds timeout);

}  // namespace af::afctl
