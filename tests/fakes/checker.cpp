#include "fakes/checker.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace af::test {
namespace {

/// What a reconciler says may be as old as a slow reply, a poll and a commit together.
constexpr Duration most_delay = std::chrono::seconds(4);

bool is_success_word(const Json& state) {
  return state == "Running" || state == "Completed" || state == "Stopped";
}

}  // namespace

std::string version_of(const Json& container) {
  for (const std::string& variable : texts_of(dig(container, "Env"))) {
    if (variable.starts_with("V=")) return variable;
  }
  return {};
}

bool Checker::runs(const std::string& name, const Json& spec) {
  const FakeSwarm::Service* service = swarm_.find(name);
  if (service == nullptr ||
      service->replicas() != integer_of(dig(spec, "Mode", "Replicated", "Replicas"), 1)) {
    return false;
  }
  std::int64_t count = 0;
  for (const FakeSwarm::Task& task : swarm_.tasks) {
    if (task.service_id != service->id || !task.is_kept()) continue;
    if (version_of(task.spec["ContainerSpec"]) != version_of(spec["ContainerSpec"])) return false;
    count += (task.state == "running" && swarm_.nodes_up[task.node]) || task.state == "complete" ? 1 : 0;
  }
  return count == service->replicas();
}

void Checker::note_truth() {
  for (auto& [name, known] : services_) {
    if (!known.spec.is_null() && runs(name, known.spec)) known.true_at = loop_.instant();
  }
}

void Checker::check_state(const std::string& name, const Known& known) {
  const Json& state = known.state;
  if (!known.spec.is_null() && dig(state, "Revision") != known.revision) {
    violations_.push_back("Truthful: " + name + " names another revision");
  }
  if (dig(state, "Replicas", "Running") > dig(state, "Replicas", "Desired")) {
    violations_.push_back("Truthful: " + name + " has too many replicas");
  }
  if (!is_success_word(dig(state, "State"))) return;
  if (!known.true_at || loop_.instant() - *known.true_at > most_delay) {
    violations_.push_back("Truthful: " + name + " does not run: " + dump(state));
  }
  if (dig(state, "Stable") == true && dig(state, "State") == "Running" &&
      known.spec["ContainerSpec"].contains("Args")) {
    violations_.push_back("Truthful: " + name + " cannot be stable, since it exits");
  }
}

void Checker::note_update(const Update& update) {
  std::set<std::string> touched;
  for (const Event& event : update.events) {
    Known& known = services_[event.entry->key];
    const Json value = event.kind == Event::Kind::put ? Json::parse(event.entry->value) : Json();
    if (!update.snapshot) touched.insert(event.entry->key);
    if (event.topic == "AFCurrentStates") {
      known.state = value;
    } else if (known.revision != event.entry->revision) {
      known = {value, event.entry->revision, value.is_null() ? event.entry->revision : known.deleted_at,
               known.state};
    }
  }
  note_truth();
  for (const std::string& name : touched) check_state(name, services_[name]);
}

void Checker::note_write(const net::HttpMessage& request) {
  const std::vector<std::string> path = split(request.target, '/');
  const auto found = swarm_.services.find(path.at(3));
  if (found == swarm_.services.end()) return;
  const FakeSwarm::Service& service = found->second;
  const std::string& name = text_of(service.spec["Name"]);
  if (!service.spec["Labels"].contains("af.owner")) {
    return violations_.push_back("Careful: " + name + " is not ours");
  }
  // A job is told to want no instance before it is removed.
  if (request.method == "DELETE" ||
      dig(json_of(request.body), "Mode", "ReplicatedJob", "TotalCompletions") == 0) {
    const std::string& stamp = text_of(service.spec["Labels"]["af.stamp"]);
    if (services_[name].deleted_at < std::stoull(stamp.substr(stamp.find('-') + 1))) {
      violations_.push_back("Careful: " + name + " was removed though desired");
    }
    return;
  }
  if (!request.target.ends_with("=" + std::to_string(service.version))) return;
  Json sent = Json::parse(request.body)["TaskTemplate"];
  Json present = service.spec["TaskTemplate"];
  if (version_of(sent["ContainerSpec"]) != version_of(present["ContainerSpec"])) return;
  for (Json* side : {&sent, &present}) side->erase("Placement");
  if (sent != present || service.is_job()) {
    violations_.push_back("Careful: " + name + " was restarted for nothing");
  }
}

std::string Checker::unsettled() {
  for (const auto& [name, known] : services_) {
    const Json& word = dig(known.state, "State");
    bool settled = false;
    if (known.spec.is_null()) {
      const FakeSwarm::Service* service = swarm_.find(name);
      settled =
          known.state.is_null() && (service == nullptr || !service->spec["Labels"].contains("af.owner"));
    } else if (word == "Waiting") {
      const Json& needed = dig(state(text_of(known.spec["DependsOn"][0])), "State");
      settled = needed != "Running" && needed != "Completed";
    } else if (name == "theirs") {
      settled = dig(known.state, "Reason") == "NameTaken";
    } else if (const bool is_bad =
                   contains(dump(known.spec), "false\"") || contains(dump(known.spec), "missing");
               is_bad && word != "Stopped") {
      const Json& replicas = dig(known.state, "Replicas");
      settled = word == "Failed" || (word == "RolledBack" && replicas["Running"] == replicas["Desired"]);
    } else {
      settled = is_success_word(word) && dig(known.state, "Stable") == true && runs(name, known.spec);
    }
    if (!settled) {
      return "Convergent: " + name + " wants " + dump(known.spec) + " and is " + dump(known.state);
    }
  }
  return {};
}

}  // namespace af::test
