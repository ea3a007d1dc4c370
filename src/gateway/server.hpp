#pragma once

#include <list>
#include <memory>
#include <unordered_set>

#include "base/loop.hpp"
#include "gateway/rota.hpp"
#include "gateway/router.hpp"
#include "net/stream.hpp"

namespace af::gateway {

struct ServerLimits {
  std::size_t body_bytes = limit::request_bytes;
  std::size_t connections = 20'000;
  /// For a request's header, and for any progress in its body or in taking the answer.
  Duration patience = std::chrono::seconds(60);
  /// Beyond that patience, a body must come at this many bytes a second.
  std::size_t slowest_body = 16 << 10;
  Duration idle = std::chrono::minutes(5);
  Duration heartbeat = std::chrono::seconds(15);
};

/// HTTP/1.1 for a router's routes. A connection has one request in hand at a time.
class Server {
 public:
  Server(Loop& loop, const Router& router, ServerLimits limits = {}, OnRefusal on_refusal = {});
  ~Server();

  void serve(net::StreamPtr stream);
  /// Ends what dismissed callers have open, but lets a write that is under way have its answer.
  void close_dismissed();
  /// So that their readers resume on a node that still hears of changes.
  void close_event_streams();
  std::size_t connection_count() const { return connections_.size(); }
  std::uint64_t request_count() const { return requests_; }

 private:
  class Connection;
  class Answer;

  /// One timer looks at all connections, which costs less than a timer for each request.
  void tick();

  Loop& loop_;
  const Router& router_;
  ServerLimits limits_;
  Rota woken_{loop_};
  std::unordered_set<std::shared_ptr<Connection>> connections_;
  /// Those that have shown no token yet, oldest first. When there is no room, they make way.
  std::list<Connection*> strangers_;
  /// Each connection that has become a WebSocket holds a copy, and so still counts against the limit.
  Handle handed_over_ = std::make_shared<bool>();
  OnRefusal on_refusal_;
  std::uint64_t requests_ = 0;
  Instant now_;
  Handle ticker_;
};

}  // namespace af::gateway
