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

constexpr std::array<TextSetting, 5> text_settings = {{
    {"--data-dir", "dataDir", &Settings::data_dir, "DIR",
     "Where the IL and admin.token are kept (default: /var/lib/af for root, else ~/.local/share/af)"},
    {"--listen", "listen", &Settings::listen, "HOST:PORT",
     "Default: 127.0.0.1:7480. Any address but loopback needs TLS"},
    {"--docker-host", "dockerHost", &Settings::docker_host, "URL",
     "A swarm manager (default: DOCKER_HOST, else the local socket)"},
    {"--tls-cert", "tlsCert", &Settings::tls_cert, "FILE", "Serve HTTPS with this certificate chain (PEM)"},
    {"--tls-key", "tlsKey", &Settings::tls_key, "FILE", "Its private key (PEM)"},
}};

spec::Field settings_schema() {
  spec::Field schema = spec::fields::object("afd", {spec::fields::boolean("noReconcile")});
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
  app.add_flag("--no-reconcile", settings.no_reconcile, "Serve topics only, and leave Docker alone");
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
  settings.no_reconcile = settings.no_reconcile || written->contains("noReconcile");
  return settings;
}

}  // namespace af::afd
