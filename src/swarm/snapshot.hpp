#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "swarm/model.hpp"

namespace af::swarm {

/// The swarm as it was last seen.
struct Snapshot {
  /// The minor version of the Engine API in use.
  int api = 0;
  /// The node of the engine that we talk to.
  std::string own_node;
  /// Since when the engine has answered without a break. No deadline runs while it is away.
  Time connected_since;
  /// By name.
  std::map<std::string, Service> services;
  /// By service ID, also of removed services; each list is in the order of task IDs.
  std::unordered_map<std::string, std::vector<Task>> tasks;
  /// By ID.
  std::map<std::string, Node> nodes;
  std::vector<Object> objects;
  /// Places in `objects`, under each object's ID, name and declared name.
  std::unordered_map<std::string, std::set<std::size_t>> object_index;

  /// The first object of the kind that is listed under `word` and `fits`; or null.
  template <class Fits>
  const Object* find_object(spec::Kind kind, const std::string& word, Fits fits) const {
    const auto listed = object_index.find(word);
    if (listed == object_index.end()) return nullptr;
    for (const std::size_t place : listed->second) {
      if (objects[place].kind == kind && fits(objects[place])) return &objects[place];
    }
    return nullptr;
  }

  const Service* service(const std::string& name) const {
    const auto found = services.find(name);
    return found == services.end() ? nullptr : &found->second;
  }
  const std::vector<Task>& tasks_of(const std::string& service_id) const {
    static const std::vector<Task> none;
    const auto found = tasks.find(service_id);
    return found == tasks.end() ? none : found->second;
  }
  /// Null if it has left the swarm, or the task has no node yet.
  const Node* node_of(const Task& task) const {
    const auto found = nodes.find(task.node_id);
    return found == nodes.end() ? nullptr : &found->second;
  }
  /// Only then is what the engine says of the task first-hand: a lost node's tasks stay `running`.
  bool is_in_touch(const Task& task) const {
    const Node* node = node_of(task);
    return node != nullptr && node->state == "ready";
  }
  std::string hostname_of(const Task& task) const {
    const Node* node = node_of(task);
    return node != nullptr ? node->hostname : task.node_id;
  }
};

}  // namespace af::swarm
