#include "afd/homes.hpp"

#include <fmt/format.h>

#include "afd/doorway.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "reconcile/hooks.hpp"
#include "storage/sqlite.hpp"

namespace af::afd {
namespace {

namespace fs = std::filesystem;

constexpr std::array shared_files = {"admin.token", "secret.key", "ca.key", "ca.pem"};

etcd::Access access_of(const Settings& settings) {
  if (settings.etcd_cert.empty() != settings.etcd_key.empty()) {
    throw std::runtime_error("--etcd-cert and --etcd-key go together");
  }
  if (settings.etcd_user.empty() != settings.etcd_password_file.empty()) {
    throw std::runtime_error("--etcd-user and --etcd-password-file go together");
  }
  std::string password;
  if (!settings.etcd_user.empty()) {
    password = without_bom(read_file(settings.etcd_password_file, 4096).value());
  }
  password.erase(password.find_last_not_of("\r\n") + 1);
  return {settings.etcd,     settings.etcd_ca,   settings.etcd_cert,
          settings.etcd_key, settings.etcd_user, password};
}

void write_embedded(net::EventLoop& loop, const fs::path& file, const il::Identity& identity,
                    il::Checkpoint checkpoint) {
  const auto storage = storage::open_sqlite(loop, file, identity);
  Result<> result;
  storage->append(0, {checkpoint.head, checkpoint.reserved}, [&](const il::AppendResult& appended) {
    if (const auto* error = std::get_if<Error>(&appended)) result = *error;
  });
  storage->checkpoint(std::move(checkpoint), [&](const Result<>& written) {
    if (result) result = written;
    loop.stop();
  });
  loop.run();
  result.value();
}

}  // namespace

EmbeddedIl::EmbeddedIl(Loop& loop, const DataFolder& folder, const il::StoreOptions& options,
                       reconcile::OwnPorts own_ports) try
    : storage(storage::open_sqlite(loop, folder.path() / embedded_file)),
      store(loop, *storage, reconcile::rules(std::move(own_ports)), options) {
} catch (const std::exception& error) {
  throw std::runtime_error(
      fmt::format("cannot use {}: {}", quote((folder.path() / embedded_file).string()), error.what()));
}

EtcdHome::EtcdHome(net::EventLoop& loop, const Settings& settings)
    : layout(settings.etcd_prefix), client(loop, access_of(settings)), depot(loop, client, layout) {}

std::string EtcdHome::name() const {
  return "the prefix " + quote(layout.prefix()) + " in etcd";
}

etcd::Secrets secrets_of(const DataFolder& folder, Time now) {
  const net::Authority authority = own_authority(folder, now);
  return {{"admin.token", folder.secret("admin.token") + '\n'},
          {"secret.key", folder.secret("secret.key") + '\n'},
          {"ca.key", authority.key},
          {"ca.pem", authority.certificate}};
}

void keep_secrets(const DataFolder& folder, const etcd::Secrets& secrets) {
  for (const char* name : shared_files) {
    const auto own = read_file(folder.path() / name);
    if (!secrets.contains(name)) {
      throw std::runtime_error(fmt::format("etcd has lost the cluster's {}", name));
    }
    if (!own || *own != secrets.at(name)) folder.write(name, secrets.at(name));
  }
}

void install_embedded(net::EventLoop& loop, const DataFolder& folder, const il::Identity& identity,
                      il::Checkpoint checkpoint, const std::function<void()>& last_step) {
  const fs::path file = folder.path() / embedded_file;
  const fs::path unfinished = folder.path() / "restoring.db";
  for (const char* suffix : {"", "-wal", "-shm"}) {
    fs::remove(unfinished.string() + suffix);
    fs::remove(file.string() + suffix);
  }
  write_embedded(loop, unfinished, identity, std::move(checkpoint));
  if (fs::exists(unfinished.string() + "-wal")) {
    throw std::runtime_error("the disk of the data folder is full");
  }
  last_step();
  fs::rename(unfinished, file);
  sync_path(folder.path());
}

void install_in_etcd(EtcdHome& home, const DataFolder& folder, const il::Identity& identity,
                     il::Checkpoint checkpoint, Time now) {
  if (!home.depot.copy_in(identity, std::move(checkpoint), secrets_of(folder, now))) {
    throw std::runtime_error(home.name() + " holds an IL already. Give another --etcd-prefix");
  }
}

}  // namespace af::afd
