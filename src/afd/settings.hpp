#pragma once

#include <string>

#include "af/result.hpp"

namespace af::afd {

struct Settings {
  std::string data_dir;
  std::string listen = "127.0.0.1:7480";
  /// Empty for Docker's own variables.
  std::string docker_host;
  bool no_reconcile = false;
  std::string tls_cert;
  std::string tls_key;
};

/// Flags win over the file that `--config` names. The error is the exit code, after help or a message.
Result<Settings, int> read_settings(int argc, char** argv);

}  // namespace af::afd
