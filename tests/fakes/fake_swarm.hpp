#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "base/loop.hpp"
#include "net/http_parser.hpp"

namespace af::test {

/// A model of Swarm behind the Engine API: replicated services and jobs on three nodes. The contract
/// tests hold it against the real engine. An image with `missing` in its name is rejected, and a last
/// argument of `false` or `true` makes a container exit so.
class FakeSwarm {
 public:
  struct Service {
    std::string id;
    std::uint64_t version = 0;
    Json spec;
    Json previous;
    std::string update_state;
    std::uint64_t job_iteration = 0;

    bool is_job() const { return spec["Mode"].contains("ReplicatedJob"); }
    std::int64_t replicas() const {
      return is_job() ? integer_of(dig(spec, "Mode", "ReplicatedJob", "TotalCompletions"), 1)
                      : integer_of(spec["Mode"]["Replicated"]["Replicas"]);
    }
  };
  struct Task {
    std::string id;
    std::string service_id;
    std::int64_t slot = 0;
    Json spec;
    std::uint64_t job_iteration = 0;
    std::uint64_t version = 0;
    std::string node;
    std::string state = "pending";
    std::string desired = "running";
    std::string error;

    bool has_ended() const {
      return state == "failed" || state == "rejected" || state == "complete" || state == "shutdown";
    }
    bool is_kept() const { return desired == "running" || desired == "complete"; }
  };

  explicit FakeSwarm(Loop& loop) : loop_(loop) { tick(); }

  net::HttpMessage handle(const net::HttpMessage& request);
  /// Gets each line of the stream of events.
  std::function<void(const std::string&)> on_event;

  void set_node_up(const std::string& node, bool up);
  /// As the engine does when an update's status changes.
  void bump_version(Service& service);
  Service* find(const std::string& name);

  std::map<std::string, Service> services;
  std::vector<Task> tasks;
  std::map<std::string, bool> nodes_up = {{"node1", true}, {"node2", true}, {"node3", true}};

 private:
  net::HttpMessage create(const Json& written);
  net::HttpMessage update(Service& service, const std::string& query, const Json& written);
  net::HttpMessage list_tasks(const std::string& query);
  Json describe_nodes() const;
  void announce(const std::string& type, const std::string& id);

  void tick();
  void advance(Task& task);
  void orchestrate(Service& service);
  void change(Task& task, std::string Task::*field, const std::string& value);

  Loop& loop_;
  std::uint64_t index_ = 10;
  Handle ticker_;
};

}  // namespace af::test
