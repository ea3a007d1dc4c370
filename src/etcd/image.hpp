#pragma once

#include <map>

#include "etcd/layout.hpp"
#include "il/identity.hpp"
#include "il/storage.hpp"
#include "net/event_loop.hpp"

// A whole IL in etcd, for when afd starts, migrates or restores.
namespace af::etcd {

/// Files of the data folder that all nodes have alike, by name.
using Secrets = std::map<std::string, std::string>;

struct Image {
  il::Recovered recovered;
  /// Of the last record. It is no longer the head if the IL has departed.
  Position position;
  /// The node that has moved it to its data folder.
  std::optional<std::string> taken_by;
  Secrets secrets;
  /// etcd's revision of them.
  std::int64_t secrets_revision = 0;
  /// The stamps of the records that are kept.
  std::map<Revision, std::string> stamps;

  /// False if a node that has been there has seen what this log no longer has.
  bool follows(const Position& seen) const;
};

/// Each call runs the loop until it has its answer, and throws an `Exception` if it fails.
class Depot {
 public:
  Depot(net::EventLoop& loop, Client& client, Layout layout)
      : loop_(loop), client_(client), layout_(std::move(layout)) {}

  /// Nothing if the prefix has no IL. A newer format is refused.
  std::optional<Image> read();
  /// Returns false if another IL is there, or is being copied in.
  bool found(const il::Identity& identity, const Secrets& secrets);
  /// Returns false if another IL is there. It takes the place of one that has departed, unless that has a
  /// newer format.
  bool copy_in(const il::Identity& identity, il::Checkpoint checkpoint, const Secrets& secrets);
  /// These return false if the head is not where `image` has it.
  bool begin_epoch(const Image& image, Revision above);
  /// Only the same node may do it again.
  bool mark_departed(const Image& image, const std::string& node);
  void store(const Secrets& secrets);
  /// The heartbeats as they stand.
  Pairs members() { return run({.then = {Get{layout_.members()}}}).found[0]; }

 private:
  template <class T, class Start>
  T await(Start start);
  TxnResult run(const Txn& txn);
  void read_all(Span span, std::int64_t revision, std::int64_t page, const std::function<void(Pair)>& take);
  void read_checkpoint(const Manifest& manifest, std::int64_t revision, il::Checkpoint& checkpoint);
  void read_log(const Manifest& manifest, std::int64_t revision, Image& image);
  std::vector<Step> founding(const std::string& id, const Manifest& manifest, const Secrets& secrets) const;

  net::EventLoop& loop_;
  Client& client_;
  Layout layout_;
};

}  // namespace af::etcd
