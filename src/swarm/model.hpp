#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "base/loop.hpp"
#include "spec/document.hpp"

// What the engine reports, cut down to what is decided on.
namespace af::swarm {

using Labels = std::map<std::string, std::string>;

struct Service {
  std::string id;
  std::string name;
  std::uint64_t version = 0;
  /// The values of the labels in `spec::label`.
  std::string owner;
  std::string stamp;
  /// The normal form of the spec, in which networks are IDs.
  Json normal;
  /// The engine's own text. Only a task template posted back unchanged is sure to keep its tasks.
  std::string spec_text;
  std::string previous_spec_text;
  std::string template_id;
  std::string update_state;
  std::uint64_t job_iteration = 0;
};

/// In the order in which a task goes through them.
enum class TaskState {
  fresh,
  allocated,
  pending,
  assigned,
  accepted,
  preparing,
  ready,
  starting,
  running,
  complete,
  shutdown,
  failed,
  rejected,
  remove,
  orphaned,
};
std::string_view name_of(TaskState state);

struct Task {
  std::string id;
  std::string service_id;
  std::string node_id;
  std::uint64_t version = 0;
  std::int64_t slot = 0;
  TaskState state = TaskState::fresh;
  TaskState desired = TaskState::fresh;
  std::string error;
  std::int64_t exit_code = 0;
  bool has_container = false;
  bool has_terminal = false;
  /// When it entered its state, by its node's clock.
  Time since;
  Json ports;
  std::string template_text;
  std::string template_id;
  std::int64_t force_update = 0;
  std::uint64_t job_iteration = 0;
  std::int64_t reserved_cpus = 0;
  std::int64_t reserved_memory = 0;
  /// When this process first saw it run. Nodes' clocks are not trusted to time anything.
  std::optional<Instant> seen_running;

  bool has_ended() const { return state > TaskState::running; }
  /// Swarm wants it to run, and it has not ended.
  bool is_wanted() const { return desired <= TaskState::complete && !has_ended(); }
};

struct Node {
  std::string id;
  std::string hostname;
  std::string role;
  std::string availability;
  /// `ready`, `down`, or `unknown` while the managers elect a leader.
  std::string state;
  std::string address;
  std::string architecture;
  std::string os;
  Labels labels;
  Labels engine_labels;
  std::int64_t cpus = 0;
  std::int64_t memory = 0;
  /// Amounts by kind, as of GPUs.
  std::map<std::string, std::int64_t> generic_resources;
  /// Such as `Volume/local`.
  std::set<std::string> plugins;

  bool operator==(const Node&) const = default;
};

/// A network, config or secret.
struct Object {
  spec::Kind kind = spec::Kind::network;
  std::string id;
  std::string name;
  std::string owner;
  /// The name under which it was declared; else its own.
  std::string declared_name;
  /// Of a config, its `config_version`, whoever made it. Else the label.
  std::string version;

  bool operator==(const Object&) const = default;
};

/// Names a task template in normal form. It leaves out `Placement` and `ForceUpdate`, since Swarm keeps
/// a task whose node still suits.
std::string template_id(Json task_template);
/// Names the content of a config, in normal form or as the engine has it.
std::string config_version(const Json& config);
/// An engine's message without the value of any environment variable, fit to be shown.
std::string scrubbed(std::string_view message);

/// Sums a list of `GenericResources` by kind.
std::map<std::string, std::int64_t> amounts_of(const Json& generic_resources);

/// Of a `Version`.
std::uint64_t index_of(const Json& version);

Service parse_service(const Json& service);
Task parse_task(const Json& task);
Node parse_node(const Json& node);
Object parse_object(spec::Kind kind, const Json& object);

}  // namespace af::swarm
