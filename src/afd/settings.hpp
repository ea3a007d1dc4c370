#pragma once

#include <string>
#include <vector>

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
  std::string tls_ca;
  std::vector<std::string> tls_names;
  /// Empty for the swarm node's address.
  std::string advertise;
  /// Empty for an embedded IL.
  std::vector<std::string> etcd;
  std::string etcd_prefix = "/af/";
  std::string etcd_ca;
  std::string etcd_cert;
  std::string etcd_key;
  std::string etcd_user;
  std::string etcd_password_file;
  std::string node_name;
  std::string log_format = "text";
  std::string log_level = "info";
  /// Set by `afd restore` and `afd migrate`.
  std::string restore_from;
  std::string migrate_to;
  std::string max_value_size = "1M";
  std::string max_data_size = "4G";
};

/// Flags win over the file that `--config` names. The error is the exit code, after help or a message.
Result<Settings, int> read_settings(int argc, char** argv);

}  // namespace af::afd
