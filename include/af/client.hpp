#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "af/result.hpp"

/// The client interface of the Integration Layer (IL): topics of keys and values, to read, write and watch.
namespace af {

/// One counter over all topics. A transaction takes one number, and no number is used twice.
using Revision = std::uint64_t;
using Time = std::chrono::sys_time<std::chrono::milliseconds>;

/// Keeps something going (a watch, a timer, a stream) until its last copy is dropped.
using Handle = std::shared_ptr<void>;

/// Input beyond these is refused as `too_large`.
namespace limit {
inline constexpr std::size_t key_bytes = 1024;
inline constexpr std::size_t idempotency_key_bytes = 256;
/// The default; `afd --max-value-size` sets it.
inline constexpr std::size_t value_bytes = std::size_t{1} << 20;
/// A request with its body, or a transaction as it is sent.
inline constexpr std::size_t request_bytes = std::size_t{32} << 20;
inline constexpr std::size_t operations = 100'000;
inline constexpr std::size_t topics = 10'000;
inline constexpr std::size_t types = 1000;
/// Of one watch, or of one list of rights.
inline constexpr std::size_t patterns = 100;
/// On one connection.
inline constexpr std::size_t watches = 1000;
}  // namespace limit

/// A place in the IL's history. Revisions of different epochs cannot be compared.
struct Cursor {
  std::uint64_t epoch = 0;
  Revision revision = 0;
  bool operator==(const Cursor&) const = default;
};

struct Entry {
  std::string key;
  std::string value;
  Revision revision = 0;
  /// Never earlier than the time of an earlier revision.
  Time time;
  /// The authenticated principal.
  std::string writer;
  /// The value is a message of the topic's Protobuf type, not JSON.
  bool protobuf = false;
};
using EntryPtr = std::shared_ptr<const Entry>;

struct Event {
  enum class Kind {
    put,
    erase,   ///< The entry's value is the reply to a request, or empty.
    refuse,  ///< An erase by which a service turns a request down.
    drop,    ///< The topic was removed, with all its keys. The entry has no key.
  };
  Kind kind = Kind::put;
  std::string topic;
  EntryPtr entry;
  /// At the end of a request: who had written it.
  std::string requester;
};

struct Condition {
  static constexpr Revision absent = 0;
  static constexpr Revision present = std::numeric_limits<Revision>::max();

  std::string topic;
  std::string key;
  /// The revision that the key must have, or `absent`, or `present`.
  Revision revision = absent;
};

struct Operation {
  enum class Kind { put, erase, refuse };
  Kind kind = Kind::put;
  std::string topic;
  /// A put may leave it empty on a topic that has a key field.
  std::string key;
  /// What to put; or, when a request is erased or refused, the reply to it.
  std::string value;
  /// The full name of the Protobuf message that `value` is; empty if that is JSON, which a typed topic
  /// converts.
  std::string type;
};

/// A repeat of a transaction under the same key is answered like the first, and changes nothing.
struct Idempotency {
  /// Empty for none.
  std::string key;
  /// Tells a repeat from another request that uses the key by mistake. Default: the transaction itself.
  std::string request;
  /// Kept with the result, and given back with a repeat.
  std::string memo;
};

/// How the library has a transaction applied once although it may send it twice. See specs/il.proto.
struct Ticket {
  std::string session;
  std::uint32_t slot = 0;
  /// 0 for none.
  std::uint64_t number = 0;
  /// If it was sent before: the IL's revision when the first connection that took it began.
  Revision first_sent = 0;
  /// Set by an afd of a cluster: which connection brought it, and the IL's revision when that began.
  std::uint64_t connection = 0;
  Revision connected_at = 0;
};

/// Applies whole or not at all. Each operation sees those before it.
struct Transaction {
  std::vector<Condition> conditions;
  std::vector<Operation> operations;
  Idempotency idempotency;
  /// Evaluates the transaction and reports its events, but writes nothing.
  bool dry_run = false;
  /// Set by the library.
  Ticket ticket;

  Transaction& require(std::string topic, std::string key, Revision revision) {
    conditions.push_back({std::move(topic), std::move(key), revision});
    return *this;
  }
  Transaction& put(std::string topic, std::string key, std::string value) {
    operations.push_back({Operation::Kind::put, std::move(topic), std::move(key), std::move(value)});
    return *this;
  }
  Transaction& erase(std::string topic, std::string key, std::string reply = {}) {
    operations.push_back({Operation::Kind::erase, std::move(topic), std::move(key), std::move(reply)});
    return *this;
  }
  Transaction& refuse(std::string topic, std::string key, std::string reply = {}) {
    operations.push_back({Operation::Kind::refuse, std::move(topic), std::move(key), std::move(reply)});
    return *this;
  }
};

struct Commit {
  struct Outcome {
    std::string key;
    /// The key's revision after a put, which is an older one if the put changed nothing. After an
    /// erase it is the transaction's, or 0 if there was no such key.
    Revision revision = 0;
    /// The put made a request that a service has yet to consume.
    bool request = false;
    /// False for a put that left its key as it was, or an erase that found none.
    bool changed = false;
  };
  Cursor cursor;
  /// One for each operation.
  std::vector<Outcome> outcomes;
  /// It had been applied before: under the same idempotency key, whose memo this then is; or because the
  /// library has sent it again after a lost connection.
  bool repeated = false;
  std::string memo;
  /// Filled by a dry run only.
  std::vector<Event> events;
};

struct Range {
  std::string prefix;
  std::string after;
  std::size_t limit = std::numeric_limits<std::size_t>::max();
  /// It ends with the entry that brings the values to this size.
  std::size_t bytes = std::numeric_limits<std::size_t>::max();
};

struct Listing {
  Cursor cursor;
  /// In key order.
  std::vector<EntryPtr> entries;
};

struct WatchRequest {
  /// Topic names, in which `*` stands for any text. Topics made later are covered.
  std::vector<std::string> topics;
  /// Only this key, if not empty.
  std::string key;
  /// Resume after this place. Without it, the watch begins with a snapshot.
  std::optional<Cursor> after;
  /// Leaves out VOLATILE topics, whose loss in a restart would make it list again.
  bool persistent_only = false;
};

/// One whole transaction, as far as the watch covers it; or the snapshot, as puts.
struct Update {
  Cursor cursor;
  bool snapshot = false;
  std::vector<Event> events;
};

/// Called for each update in order. An error ends the watch.
using Watcher = std::function<void(const Result<Update>&)>;

/// A connection to the IL as one principal. Callbacks run one at a time, and may run before the call
/// returns. Transactions are applied in the order of their calls; a read sees those that were answered.
class AF_PUBLIC Client {
 public:
  virtual ~Client() = default;

  /// The IL's own id, which stays the same for as long as its data does. Empty before a first contact.
  virtual std::string il_id() const = 0;
  virtual void get(const std::string& topic, const std::string& key, Done<EntryPtr> done) = 0;
  virtual void list(const std::string& topic, const Range& range, Done<Listing> done) = 0;
  /// Watchers on this client that keep up have seen the transaction by the time `done` runs.
  virtual void commit(Transaction transaction, Done<Commit> done) = 0;
  [[nodiscard]] virtual Handle watch(WatchRequest request, Watcher watcher) = 0;
};

}  // namespace af
