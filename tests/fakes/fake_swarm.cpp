#include "fakes/fake_swarm.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace af::test {
namespace {

using namespace std::chrono_literals;

net::HttpMessage fake_answer(int status, const Json& body) {
  return {.status = status, .body = body.is_null() ? "" : dump(body)};
}

net::HttpMessage fake_refusal(int status, const std::string& message) {
  return fake_answer(status, {{"message", message}});
}

Json with_engine_defaults(Json spec) {
  spec.emplace("Labels", Json::object());
  spec.emplace("Mode", Json{{"Replicated", {{"Replicas", 1}}}});
  spec["TaskTemplate"].emplace("ForceUpdate", 0);
  spec["TaskTemplate"]["Runtime"] = "container";
  spec["TaskTemplate"]["ContainerSpec"].emplace("Isolation", "default");
  if (spec.contains("UpdateConfig")) {
    const Json defaults = {
        {"Parallelism", 0}, {"FailureAction", "pause"}, {"MaxFailureRatio", 0}, {"Order", "stop-first"}};
    for (const auto& each : defaults.items()) spec["UpdateConfig"].emplace(each.key(), each.value());
  }
  return spec;
}

Json describe_service(const FakeSwarm::Service& service) {
  Json result = {{"ID", service.id}, {"Version", {{"Index", service.version}}}, {"Spec", service.spec}};
  if (!service.previous.is_null()) result["PreviousSpec"] = service.previous;
  if (!service.update_state.empty()) result["UpdateStatus"]["State"] = service.update_state;
  if (service.is_job()) result["JobStatus"]["JobIteration"]["Index"] = service.job_iteration;
  return result;
}

std::string describe_task(const FakeSwarm::Task& task) {
  const bool has_container = task.state != "pending" && task.state != "rejected" && task.state != "assigned";
  return fmt::format(
      R"({{"ID":"{}","Version":{{"Index":{}}},"ServiceID":"{}","Slot":{},"NodeID":"{}","DesiredState":"{}",)"
      R"("JobIteration":{{"Index":{}}},"Spec":{},"Status":{{"State":"{}","Err":"{}",)"
      R"("ContainerStatus":{{"ContainerID":"{}","ExitCode":{:d}}}}}}})",
      task.id, task.version, task.service_id, task.slot, task.node, task.desired, task.job_iteration,
      dump(task.spec), task.state, task.error, has_container ? task.id : "", task.state == "failed");
}

/// Swarm compares templates to the letter, but keeps a task whose node still suits.
bool is_dirty(const FakeSwarm::Task& task, const FakeSwarm::Service& service) {
  Json own = task.spec;
  Json wanted = service.spec["TaskTemplate"];
  const std::vector<std::string> constraints = texts_of(dig(wanted, "Placement", "Constraints"));
  if (!task.node.empty() && !constraints.empty() && constraints[0] != "node.id==" + task.node) return true;
  own.erase("Placement");
  wanted.erase("Placement");
  return own != wanted || task.job_iteration != service.job_iteration;
}

}  // namespace

FakeSwarm::Service* FakeSwarm::find(const std::string& name) {
  for (auto& [id, service] : services) {
    if (service.spec["Name"] == name) return &service;
  }
  return nullptr;
}

void FakeSwarm::announce(const std::string& type, const std::string& id) {
  if (on_event) on_event(dump({{"Type", type}, {"Actor", {{"ID", id}}}}) + "\n");
}

void FakeSwarm::bump_version(Service& service) {
  service.version = ++index_;
  announce("service", service.id);
}

void FakeSwarm::set_node_up(const std::string& node, bool up) {
  nodes_up[node] = up;
  for (auto& [id, service] : services) orchestrate(service);
  announce("node", node);
}

net::HttpMessage FakeSwarm::create(const Json& written) {
  for (const auto& [id, service] : services) {
    if (equal_ignoring_case(text_of(service.spec["Name"]), text_of(written["Name"]))) {
      return fake_refusal(409,
                          "rpc error: code = AlreadyExists desc = name conflicts with an existing object");
    }
  }
  const std::string id = fmt::format("service{:018}", ++index_);
  bump_version(services[id] = {.id = id, .spec = with_engine_defaults(written)});
  return fake_answer(201, {{"ID", id}});
}

net::HttpMessage FakeSwarm::update(Service& service, const std::string& query, const Json& written) {
  if (query != fmt::format("version={}", service.version)) {
    return fake_refusal(500, "rpc error: code = Unknown desc = update out of sequence");
  }
  Json spec = with_engine_defaults(written);
  if (spec["Mode"].begin().key() != service.spec["Mode"].begin().key()) {
    return fake_refusal(501, "rpc error: code = Unimplemented desc = service mode change is not allowed");
  }
  service.previous = std::exchange(service.spec, std::move(spec));
  service.update_state.clear();
  if (service.is_job()) ++service.job_iteration;
  bump_version(service);
  return fake_answer(200, Json::object());
}

net::HttpMessage FakeSwarm::list_tasks(const std::string& query) {
  const std::vector<std::string> asked = query.empty()
                                             ? std::vector<std::string>{}
                                             : texts_of(Json::parse(*url_decode(query.substr(8)))["service"]);
  for (const std::string& id : asked) {
    if (!services.contains(id)) return fake_refusal(404, "service " + id + " not found");
  }
  std::vector<std::string> listed;
  for (const Task& task : tasks) {
    if (asked.empty() || std::ranges::count(asked, task.service_id) > 0) {
      listed.push_back(describe_task(task));
    }
  }
  return {.status = 200, .body = "[" + join(listed, ",") + "]"};
}

Json FakeSwarm::describe_nodes() const {
  Json listed = Json::array();
  for (const auto& [name, up] : nodes_up) {
    listed.push_back({{"ID", name},
                      {"Spec", {{"Availability", "active"}}},
                      {"Description", {{"Hostname", name}}},
                      {"Status", {{"State", up ? "ready" : "down"}}}});
  }
  return listed;
}

net::HttpMessage FakeSwarm::handle(const net::HttpMessage& request) {
  if (request.target == "/version") {
    return fake_answer(200, {{"ApiVersion", "1.41"}, {"MinAPIVersion", "1.12"}});
  }
  const std::vector<std::string> target = split(request.target, '?');
  const std::vector<std::string> path = split(target[0].substr(std::string_view("/v1.41/").size()), '/');
  const std::string query = target.size() > 1 ? target[1] : "";
  if (path[0] == "info") return fake_answer(200, {{"Swarm", {{"NodeID", "node1"}}}});
  if (path[0] == "nodes") return fake_answer(200, describe_nodes());
  if (path[0] == "tasks") return path.size() == 1 ? list_tasks(query) : fake_answer(200, nullptr);
  if (path[0] == "distribution") {
    return fake_refusal(500, "dial tcp: lookup registry: network is unreachable");
  }
  if (path[0] == "images") {
    return contains(path[1], "missing") ? fake_refusal(404, "no such image")
                                        : fake_answer(200, Json::object());
  }
  if (path[0] != "services") {
    return path.size() == 1 ? fake_answer(200, Json::array()) : fake_refusal(404, "not found");
  }
  if (path.size() == 1) {
    Json listed = Json::array();
    for (const auto& [id, service] : services) listed.push_back(describe_service(service));
    return fake_answer(200, listed);
  }
  if (path[1] == "create") return create(Json::parse(request.body));
  const auto found = services.find(path[1]);
  if (found == services.end()) return fake_refusal(404, "service " + path[1] + " not found");
  if (request.method == "GET") return fake_answer(200, describe_service(found->second));
  if (request.method == "POST") return update(found->second, query, Json::parse(request.body));
  services.erase(found);
  for (Task& task : tasks) {
    if (task.service_id == path[1]) change(task, &Task::desired, "remove");
  }
  announce("service", path[1]);
  return fake_answer(200, nullptr);
}

void FakeSwarm::change(Task& task, std::string Task::*field, const std::string& value) {
  if (task.*field == value) return;
  task.*field = value;
  task.version = ++index_;
}

void FakeSwarm::advance(Task& task) {
  // What a lost node's tasks do, no manager hears.
  if (task.has_ended() || (!task.node.empty() && !nodes_up[task.node])) return;
  const Json& container = task.spec["ContainerSpec"];
  const Json last = container.contains("Args") ? container["Args"].back() : Json();
  if (!task.is_kept()) {
    change(task, &Task::state, "shutdown");
  } else if (task.state == "pending") {
    const std::vector<std::string> constraints = texts_of(dig(task.spec, "Placement", "Constraints"));
    std::vector<std::string> fitting;
    for (const auto& [name, up] : nodes_up) {
      if (up && (constraints.empty() || constraints[0] == "node.id==" + name)) fitting.push_back(name);
    }
    change(task, &Task::error,
           fitting.empty() ? "no suitable node (scheduling constraints not satisfied)" : "");
    if (fitting.empty()) return;
    task.node = fitting[index_ % fitting.size()];
    change(task, &Task::state, "assigned");
  } else if (task.state == "assigned") {
    const bool is_missing = contains(text_of(container["Image"]), "missing");
    change(task, &Task::error, is_missing ? "No such image: " + text_of(container["Image"]) : "");
    change(task, &Task::state, is_missing ? "rejected" : "running");
  } else if (last == "false" || last == "true") {
    change(task, &Task::error, last == "false" ? "task: non-zero exit (1)" : "");
    change(task, &Task::state, last == "false" ? "failed" : "complete");
  }
}

void FakeSwarm::orchestrate(Service& service) {
  const auto set_update_state = [&](const std::string& state) {
    if (std::exchange(service.update_state, state) != state) bump_version(service);
  };
  std::map<std::int64_t, Task*> kept;
  for (Task& task : tasks) {
    if (task.service_id != service.id || !task.is_kept()) continue;
    const bool is_done = service.is_job() && task.state == "complete";
    if (task.slot > service.replicas() || (service.is_job() && task.job_iteration != service.job_iteration)) {
      change(task, &Task::desired, "remove");
    } else if (!is_done && (task.has_ended() || (!task.node.empty() && !nodes_up[task.node]))) {
      if (task.has_ended() && service.update_state == "updating" && !is_dirty(task, service)) {
        set_update_state("paused");
      }
      change(task, &Task::desired, "shutdown");
    } else {
      kept[task.slot] = &task;
    }
  }
  const auto is_old = [&](const auto& slot) { return is_dirty(*slot.second, service); };
  const auto is_starting = [&](const auto& slot) { return slot.second->state != "running" && !is_old(slot); };
  if (const auto old = std::ranges::find_if(kept, is_old); old == kept.end()) {
    if (service.update_state == "updating" && std::ranges::none_of(kept, is_starting)) {
      set_update_state("completed");
    }
  } else if (service.update_state != "paused" && std::ranges::none_of(kept, is_starting)) {
    set_update_state("updating");
    change(*old->second, &Task::desired, "shutdown");
    kept.erase(old);
  }
  for (std::int64_t slot = 1; slot <= service.replicas(); ++slot) {
    if (kept.contains(slot)) continue;
    ++index_;
    tasks.push_back({.id = fmt::format("task{:021}", index_),
                     .service_id = service.id,
                     .slot = slot,
                     .spec = service.spec["TaskTemplate"],
                     .job_iteration = service.job_iteration,
                     .version = index_,
                     .desired = service.is_job() ? "complete" : "running"});
  }
}

void FakeSwarm::tick() {
  for (Task& task : tasks) advance(task);
  for (auto& [id, service] : services) orchestrate(service);
  std::map<std::pair<std::string, std::int64_t>, int> history;
  for (const Task& task : tasks) ++history[{task.service_id, task.slot}];
  std::erase_if(tasks, [&](const Task& task) {
    return task.has_ended() && !task.is_kept() &&
           (task.desired == "remove" || history[{task.service_id, task.slot}]-- > 3);
  });
  ticker_ = loop_.after(300ms, [this] { tick(); });
}

}  // namespace af::test
