#pragma once

#include "afd/settings.hpp"
#include "base/data_folder.hpp"
#include "etcd/image.hpp"
#include "il/store.hpp"
#include "reconcile/guard.hpp"

// The two places where an IL can live. Failures throw.
namespace af::afd {

inline constexpr const char* embedded_file = "il.db";

struct EmbeddedIl {
  EmbeddedIl(Loop& loop, const DataFolder& folder, const il::StoreOptions& options = {},
             reconcile::OwnPorts own_ports = nullptr);

  std::unique_ptr<il::Storage> storage;
  il::Store store;
};

struct EtcdHome {
  EtcdHome(net::EventLoop& loop, const Settings& settings);
  /// For messages.
  std::string name() const;

  etcd::Layout layout;
  etcd::Client client;
  etcd::Depot depot;
};

/// The files that all nodes have alike. Those that the folder lacks are made.
etcd::Secrets secrets_of(const DataFolder& folder, Time now);
void keep_secrets(const DataFolder& folder, const etcd::Secrets& secrets);

/// Makes `il.db`, whole or not at all. `last_step` may still throw to prevent it.
void install_embedded(
    net::EventLoop& loop, const DataFolder& folder, const il::Identity& identity, il::Checkpoint checkpoint,
    const std::function<void()>& last_step = [] {});
void install_in_etcd(EtcdHome& home, const DataFolder& folder, const il::Identity& identity,
                     il::Checkpoint checkpoint, Time now);

}  // namespace af::afd
