#pragma once

#include <future>

#include "afd/homes.hpp"
#include "afd/node_note.hpp"
#include "etcd/heartbeat.hpp"
#include "etcd/log.hpp"

namespace af::afd {

/// This afd as one node of a cluster on etcd.
class Node {
 public:
  struct Listener {
    std::function<etcd::Member()> describe_self;
    std::function<void()> on_roster;
    /// Changes no longer reach this node.
    std::function<void()> on_cut_off;
    /// The IL must be read anew.
    std::function<void()> on_outdated;
  };

  /// Waits for etcd, reads the IL or founds it, and brings the shared secrets into the folder. Throws.
  Node(net::EventLoop& loop, const Settings& settings, const DataFolder& folder,
       const il::StoreOptions& options, reconcile::OwnPorts own_ports);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  /// To be called before the loop runs.
  void start(Listener listener);
  void leave(const std::function<void()>& then) { heartbeat_->leave(then); }

  il::Store& store() { return *store_; }
  const std::string& id() const { return note_.node; }
  const etcd::Roster& roster() const { return heartbeat_->roster(); }
  const Result<>& contact() const { return log_->contact(); }

 private:
  etcd::Image wait_for_image();
  std::optional<etcd::Image> try_for_image();
  void note_contact(const Result<>& contact) const;
  void outdate(const std::string& why) const;
  void keep_note();

  net::EventLoop& loop_;
  const DataFolder& folder_;
  NodeNote note_;
  EtcdHome home_;
  etcd::Upkeep upkeep_;
  Listener listener_;
  std::int64_t secrets_revision_ = 0;
  Instant noted_;
  std::future<void> writing_;
  std::optional<etcd::Log> log_;
  std::optional<il::Store> store_;
  std::optional<etcd::Heartbeat> heartbeat_;
};

}  // namespace af::afd
