#include "afd/settings.hpp"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/files.hpp"
#include "input/settings.hpp"

namespace af::afd {
namespace {

struct TextSetting {
  const char* flag;
  const char* key;
  std::string Settings::*member;
  const char* type;
  const char* help;
};

constexpr std::array<TextSetting, 9> text_settings = {{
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
}};

spec::Field settings_schema() {
  spec::Field schema =
      spec::fields::object("afd", {spec::fields::boolean("noReconcile"), spec::fields::texts("tlsNames")});
  for (const TextSetting& setting : text_settings) schema.members.push_back(spec::fields::text(setting.key));
  return schema;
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
  app.add_flag("--no-reconcile", settings.no_reconcile, "Serve topics only, and leave Docker alone");
  app.add_subcommand("restore", "Build a new IL from a backup, in a data folder that has none, and exit")
      ->fallthrough()
      ->add_option("--from", settings.restore_from, "The persistence service's volume, or one set in it")
      ->type_name("BACKUP")
      ->check(CLI::ExistingDirectory)
      ->required();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (file.empty()) return settings;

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
  return settings;
}

}  // namespace af::afd
