#pragma once

#include <string>
#include <vector>

#include "etcd/transport.hpp"

namespace af::etcd {

struct Pair {
  std::string key;
  std::string value;
  /// etcd's own, of its last change.
  std::int64_t revision = 0;
};
using Pairs = std::vector<Pair>;

/// From `key` up to but not including `end`; or, without `end`, one key.
struct Span {
  std::string key;
  std::string end;
};
Span starting_with(const std::string& prefix);

struct Get {
  Span span;
  /// 0 for all, and for the present.
  std::int64_t limit = 0;
  std::int64_t revision = 0;
};
struct Put {
  std::string key;
  std::string value;
};
struct Erase {
  Span span;
};
using Step = std::variant<Get, Put, Erase>;

struct Test {
  enum class Is { absent, equal, less, greater };
  std::string key;
  Is is = Is::absent;
  std::string value;
};

/// It may be sent more than once, so a repeat must be harmless.
struct Txn {
  std::vector<Test> tests;
  std::vector<Step> then;
  std::vector<Step> otherwise;
  /// It moves megabytes, so each member gets more time.
  bool is_bulky = false;
};

struct TxnResult {
  bool held = false;
  std::int64_t revision = 0;
  /// One for each step that ran.
  std::vector<Pairs> found;
};

/// etcd as a whole. A call goes on to the next member until one answers, and outlasts an election.
/// It fails as `unavailable` or `in_doubt` if none did, as `storage_full`, as `list_again` for a revision
/// that was compacted, and else as `forbidden`.
class Client {
 public:
  Client(Loop& loop, const Access& access);

  void run(const Txn& txn, Done<TxnResult> done);
  /// Gives the puts from now on: none when it has begun, and a failure when it has ended.
  [[nodiscard]] Handle watch(const Span& span, Done<Pairs> on_puts);
  void compact(std::int64_t revision, Done<> done);
  /// Defragments each member, and lifts the alarms of a full quota.
  void free_space(const Done<>& done);

 private:
  struct Request {
    std::string method;
    std::string bytes;
    Duration patience;
    Done<std::string> done;
    Instant begun;
    std::size_t attempts = 0;
    bool is_in_doubt = false;
  };
  using RequestPtr = std::shared_ptr<Request>;

  void send(std::string method, std::string bytes, Duration patience, Done<std::string> done);
  void read_on(Txn txn, TxnResult so_far, Done<TxnResult> done);
  void attempt(const RequestPtr& request);
  void log_in(const RequestPtr& request);
  void take_failure(const RequestPtr& request, std::size_t member, const Failure& failure);
  void defragment(std::size_t member, const Done<>& done);
  void disarm(const Done<>& done);

  Loop& loop_;
  std::string user_;
  std::string password_;
  std::string token_;
  std::size_t member_ = 0;
  /// Requests that wait for their next attempt.
  std::vector<RequestPtr> paused_;
  Handle pause_;
  std::unique_ptr<Transport> transport_;
};

}  // namespace af::etcd
