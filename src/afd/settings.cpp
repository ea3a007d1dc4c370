#include "afd/settings.hpp"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "base/files.hpp"
#include "base/text.hpp"
#include "input/settings.hpp"
#include "net/stream.hpp"

namespace af::afd {
namespace {

struct TextSetting {
  const char* flag;
  const char* key;
  std::string Settings::*member;
  const char* type;
  const char* help;
};

constexpr std::array<TextSetting, 18> text_settings = {{
    {"--data-dir", "dataDir", &Settings::data_dir, "DIR",
     "Where the IL and admin.token are kept (default: /var/lib/af for root, else ~/.local/share/af)"},
    {"--listen", "listen", &Settings::listen, "HOST:PORT",
     "Default: 127.0.0.1:7480. Any address but loopback speaks TLS"},
    {"--docker-host", "dockerHost", &Settings::docker_host, "URL",
     "A swarm manager (default: DOCKER_HOST, else the local socket)"},
    {"--tls-cert", "tlsCert", &Settings::tls_cert, "FILE",
     "A certificate chain (PEM) to use in place of afd's own"},
    {"--tls-key", "tlsKey", &Settings::tls_key, "FILE", "Its private key (PEM)"},
    {"--tls-ca", "tlsCa", &Settings::tls_ca, "FILE",
     "Its authority, for containers (default: the chain's last certificate)"},
    {"--advertise", "advertise", &Settings::advertise, "HOST[:PORT]",
     "Where containers reach afd (default: its swarm node's address)"},
    {"--max-value-size", "maxValueSize", &Settings::max_value_size, "SIZE", "Default: 1M; at most 16M"},
    {"--max-data-size", "maxDataSize", &Settings::max_data_size, "SIZE",
     "Of all topics together, in memory (default: 4G)"},
    {"--etcd-prefix", "etcdPrefix", &Settings::etcd_prefix, "TEXT", "Of all keys in etcd (default: /af/)"},
    {"--etcd-ca", "etcdCa", &Settings::etcd_ca, "FILE",
     "The authority of etcd's certificates (default: the system's)"},
    {"--etcd-cert", "etcdCert", &Settings::etcd_cert, "FILE", "A client certificate for etcd (PEM)"},
    {"--etcd-key", "etcdKey", &Settings::etcd_key, "FILE", "Its private key (PEM)"},
    {"--etcd-user", "etcdUser", &Settings::etcd_user, "NAME", "A user of etcd"},
    {"--etcd-password-file", "etcdPasswordFile", &Settings::etcd_password_file, "FILE",
     "Holds that user's password"},
    {"--node-name", "nodeName", &Settings::node_name, "NAME",
     "How afctl cluster shows this node (default: the host's name)"},
    {"--log-format", "logFormat", &Settings::log_format, "text|json", "Default: text"},
    {"--log-level", "logLevel", &Settings::log_level, "debug|info|warning|error", "Default: info"},
}};

spec::Field settings_schema() {
  spec::Field schema = spec::fields::object(
      "afd",
      {spec::fields::boolean("noReconcile"), spec::fields::texts("tlsNames"), spec::fields::texts("etcd")});
  for (const TextSetting& setting : text_settings) schema.members.push_back(spec::fields::text(setting.key));
  return schema;
}

Result<Settings, int> checked(Settings settings) {
  for (const TextSetting& setting : text_settings) {
    const std::vector<std::string> choices = split(setting.type, '|');
    const std::string& value = settings.*setting.member;
    if (choices.size() == 1 || std::ranges::count(choices, value) > 0) continue;
    std::cerr << "afd: " << setting.flag << " is one of " << join(choices) << ", not " << quote(value)
              << '\n';
    return 2;
  }
  if (settings.etcd_prefix.empty() || std::ranges::count(settings.etcd, "") > 0) {
    std::cerr << "afd: --etcd and --etcd-prefix cannot be empty\n";
    return 2;
  }
  const bool names_etcd = settings.etcd_prefix != Settings{}.etcd_prefix ||
                          !(settings.etcd_ca + settings.etcd_cert + settings.etcd_user).empty();
  if (names_etcd && settings.etcd.empty()) {
    std::cerr << "afd: the settings for etcd need --etcd\n";
    return 2;
  }
  if (settings.node_name.empty()) settings.node_name = net::own_names().front();
  return settings;
}

}  // namespace

Result<Settings, int> read_settings(int argc, char** argv) {
  Settings settings;
  settings.data_dir = geteuid() == 0
                          ? "/var/lib/af"
                          : environment("XDG_DATA_HOME", environment("HOME") + "/.local/share") + "/af";
  std::string file;
  CLI::App app("Serves the Integration Layer, and makes a Docker Swarm match AFDesiredStates.", "afd");
  app.set_version_flag("--version", AF_VERSION);
  app.add_option("--config", file, "A YAML file of these settings, spelt as in dataDir")->type_name("FILE");
  for (const TextSetting& setting : text_settings) {
    app.add_option(setting.flag, settings.*setting.member, setting.help)->type_name(setting.type);
  }
  app.add_option("--tls-name", settings.tls_names, "One more host name or address for afd's own certificate")
      ->type_name("NAME");
  app.add_option("--etcd", settings.etcd, "Keep the IL in this etcd, and serve it together with other nodes")
      ->type_name("URL,...")
      ->allow_extra_args(false)
      ->delimiter(',');
  app.add_flag("--no-reconcile", settings.no_reconcile, "Serve topics only, and leave Docker alone");
  app.add_subcommand("restore",
                     "Build a new IL from a backup, in a data folder or etcd that has none, and exit")
      ->fallthrough()
      ->add_option("--from", settings.restore_from, "The persistence service's volume, or one set in it")
      ->type_name("BACKUP")
      ->check(CLI::ExistingDirectory)
      ->required();
  app.add_subcommand("migrate", "Move the IL from the data folder into --etcd, or back, and exit")
      ->fallthrough()
      ->add_option("--to", settings.migrate_to, "Where it is to live")
      ->check(CLI::IsMember({"etcd", "embedded"}))
      ->required();
  app.require_subcommand(0, 1)->footer(
      "Examples:\n"
      "  afd --config /etc/af/afd.yaml\n"
      "  afd --data-dir /tmp/af --no-reconcile\n"
      "  afd --listen 0.0.0.0:7480 --etcd https://a:2379,https://b:2379,https://c:2379 --etcd-ca ca.pem\n"
      "  afd migrate --etcd https://a:2379 --to etcd");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (file.empty()) return checked(settings);

  const auto written = input::read_settings(file, settings_schema());
  if (!written) {
    std::cerr << "afd: " << written.error().message << '\n';
    return 2;
  }
  for (const TextSetting& setting : text_settings) {
    if (app.count(setting.flag) == 0 && written->contains(setting.key)) {
      settings.*setting.member = text_of(dig(*written, setting.key));
    }
  }
  if (settings.tls_names.empty()) settings.tls_names = texts_of(dig(*written, "tlsNames"));
  settings.no_reconcile = settings.no_reconcile || written->contains("noReconcile");
  if (settings.etcd.empty()) settings.etcd = texts_of(dig(*written, "etcd"));
  return checked(settings);
}

}  // namespace af::afd
