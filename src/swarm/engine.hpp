#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "net/http.hpp"
#include "swarm/fault.hpp"
#include "swarm/logs.hpp"
#include "swarm/model.hpp"

namespace af::swarm {

/// Minor versions of the Engine API: 1.41 brought jobs, and 1.55 is Docker 29.7's.
inline constexpr int oldest_api = 41;
inline constexpr int newest_api = 55;

/// Gives the value of `X-Registry-Auth` for a registry, or an empty one.
using Credentials = std::function<void(const std::string& registry, std::function<void(const std::string&)>)>;

struct EngineEvent {
  /// `service`, `node`, `network`, `config` or `secret`.
  std::string type;
  std::string id;
};

struct LogQuery {
  bool follow = false;
  /// Since 1970.
  Duration since{};
  std::optional<std::uint64_t> tail;
};

/// The calls of the Docker Engine API that we use. Objects are addressed by full ID only, since the
/// engine would try an unknown name as the beginning of an ID. Lists come as JSON, so that a caller need
/// parse only what has changed.
class Engine {
 public:
  Engine(net::Http& http, Credentials credentials) : http_(http), credentials_(std::move(credentials)) {}

  /// Agrees on the API version. Call it first, and again after the engine was away: it may be a new one.
  void connect(Reply<> done);
  /// 0 before the first `connect`.
  int api() const { return api_; }
  /// The swarm node that the engine is.
  const std::string& node_id() const { return node_id_; }
  /// Where the other nodes reach it.
  const std::string& node_address() const { return node_address_; }
  /// Calls that could change the swarm, so far.
  std::uint64_t write_count() const { return writes_; }
  bool is_writing() const { return writes_ended_ < writes_; }

  void list_services(Reply<Json> done);
  void inspect_service(const std::string& id, Reply<Json> done);
  /// With no IDs, all tasks, those of removed services too.
  void list_tasks(const std::vector<std::string>& service_ids, Reply<Json> done);
  void list_nodes(Reply<std::vector<Node>> done);
  void list_objects(spec::Kind kind, Reply<std::vector<Object>> done);

  /// Gives the ID.
  void create(spec::Kind kind, const Json& body, Reply<std::string> done);
  void update_service(const std::string& id, std::uint64_t version, const Json& body, Reply<> done);
  void remove(spec::Kind kind, const std::string& id, Reply<> done);
  /// With SIGKILL. The task must be on the engine's own node.
  void kill_task(const std::string& id, Reply<> done);

  /// Asks the image's registry, through the engine. `not_found` means that the registry answered, and
  /// will not give the image.
  void resolve_digest(const std::string& image, Duration timeout, Reply<std::string> done);
  /// Whether the engine's own node has the image.
  void has_image(const std::string& image, Reply<bool> done);

  /// `on_open` runs when the engine has answered. `on_end` always gets a fault: the stream has no end.
  [[nodiscard]] Handle watch_events(std::function<void()> on_open,
                                    std::function<void(const EngineEvent&)> on_event, Reply<> on_end);
  /// One task's, because a service's log never ends while one of its nodes is away.
  [[nodiscard]] Handle read_log(const Task& task, const LogQuery& query,
                                std::function<void(std::vector<LogLine>)> on_lines, Reply<> on_end);

 private:
  net::HttpCall request(std::string method, const std::string& path) const;
  void call(net::HttpCall call, Reply<Json> done);
  void write(net::HttpCall call, const Json& body, Reply<Json> done);
  void with_credentials(const std::string& image, net::HttpCall call, Reply<Json> done);
  void add_predefined_networks(std::vector<Object> networks, std::vector<std::string> names,
                               Reply<std::vector<Object>> done);

  net::Http& http_;
  Credentials credentials_;
  int api_ = 0;
  std::string node_id_;
  std::string node_address_;
  std::uint64_t writes_ = 0;
  std::uint64_t writes_ended_ = 0;
  std::uint64_t calls_ = 0;
  std::unordered_map<std::uint64_t, Handle> under_way_;
  Lifetime lifetime_;
};

}  // namespace af::swarm
