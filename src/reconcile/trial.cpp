#include "reconcile/trial.hpp"

#include <fmt/format.h>

#include "base/crypto.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "spec/normalise.hpp"
#include "spec/schema.hpp"
#include "spec/service.hpp"

namespace af::reconcile {
namespace {

/// Not the IL's own id, so that nothing takes the runner for a service of ours.
std::string owner_of_runner(const std::string& il_id, const std::string& service) {
  return fmt::format("test:{}:{}", il_id, service);
}

/// Empty until the trial begins.
std::string runner_name(const std::string& il_id, const std::string& service, const Trial& trial) {
  if (trial.run.empty()) return {};
  constexpr std::size_t longest_part = 40;
  return fmt::format("{}-test-{:.10}", service.substr(0, longest_part),
                     fingerprint(fmt::format("{} {} {} {}", il_id, service, trial.run, trial.since)));
}

/// It meets the service as a client would, and with the service's rights. It has neither its volumes and
/// ports nor its aliases, which would take the service's traffic.
Target runner_target(const std::string& name, const Json& test, const Target& service) {
  const Json& theirs = dig(service.service, "TaskTemplate");
  Json task = {{"RestartPolicy", {{"Condition", "none"}}}};
  Json& container = task["ContainerSpec"] = {{"Healthcheck", {{"Test", {"NONE"}}}}};
  for (const char* field : {"Image", "Env", "Secrets", "Configs", "Hosts", "DNSConfig", "User", "Dir",
                            "Groups", "CapabilityDrop"}) {
    const bool is_of_image = contains("User Dir Groups", field);
    const Json& value = dig(theirs, "ContainerSpec", field);
    if (!value.is_null() && !(is_of_image && test.contains("Image"))) container[field] = value;
  }
  for (const auto& own : test.items()) {
    if (own.key() != "Env" && own.key() != "Timeout") container[own.key()] = own.value();
  }
  for (const Json& variable : dig(test, "Env")) container["Env"].push_back(variable);
  for (const Json& network : dig(theirs, "Networks")) {
    task["Networks"].push_back({{"Target", dig(network, "Target")}});
  }
  for (const char* field : {"Placement", "LogDriver"}) {
    if (theirs.contains(field)) task[field] = theirs[field];
  }
  // Whatever confines the service confines its test.
  if (const Json& limits = dig(theirs, "Resources", "Limits"); !limits.is_null()) {
    task["Resources"]["Limits"] = limits;
  }
  if (const Json& privileges = dig(theirs, "ContainerSpec", "Privileges"); !privileges.is_null()) {
    container["Privileges"] = privileges;
  }
  return {.service = {{"Name", name},
                      {"TaskTemplate", spec::normalise_observed(spec::task_schema(), task)},
                      // Not a job of Swarm's: Docker 20.10 leaves a removed job's containers behind.
                      {"Mode", {{"Replicated", {{"Replicas", 1}}}}},
                      {"EndpointSpec", {{"Mode", "dnsrr"}}}},
          .file_ids = service.file_ids};
}

/// The first to end decides, should Swarm have made several.
const swarm::Task* deciding_task(const std::vector<swarm::Task>& tasks) {
  const swarm::Task* found = nullptr;
  const auto rank = [](const swarm::Task& task) { return std::pair(!task.has_ended(), task.version); };
  for (const swarm::Task& task : tasks) {
    if (found == nullptr || rank(task) < rank(*found)) found = &task;
  }
  return found;
}

std::string why_failed(const View& view, const swarm::Task* task, Duration timeout) {
  if (task != nullptr && task->has_ended()) {
    if (task->exit_code != 0 && contains(task->error, "non-zero exit")) {
      return fmt::format("it exited with code {}", task->exit_code);
    }
    return task->error.empty() ? "it was stopped" : task->error;
  }
  const std::string& obstacle = task != nullptr ? task->error : view.notes.trouble;
  return "it did not end within " + format_duration(timeout) +
         (obstacle.empty() ? "" : " (" + obstacle + ")");
}

void conclude(const View& view, const Json& test, Trial& trial, Progress& progress) {
  const std::string& il_id = view.catalog.il_id();
  const std::string name = runner_name(il_id, view.name, trial);
  const swarm::Service* runner = view.swarm.service(name);
  if (runner != nullptr && tested_by(*runner, il_id) != view.name) runner = nullptr;
  const swarm::Task* task = runner != nullptr ? deciding_task(view.swarm.tasks_of(runner->id)) : nullptr;
  const Duration timeout =
      test.contains("Timeout") ? Duration(integer_of(test["Timeout"])) : spec::usual_test_timeout;
  const Time since(Time::duration(trial.since));
  const Duration left = timeout - (view.now - std::max(since, view.swarm.connected_since));

  if (!view.fresh || (left > Duration{} && (task == nullptr || !task->has_ended()))) {
    progress.trial = {.runner_id = runner != nullptr ? runner->id : "", .time_left = left};
    if (runner == nullptr && view.fresh) {
      const Json body = engine_spec(runner_target(name, test, *progress.target), nullptr, {},
                                    owner_of_runner(il_id, view.name), view.dossier().desired->stamp);
      progress.trial.action = CreateService{body, "its installation test, as " + name};
    }
    return;
  }
  const bool has_passed = task != nullptr && task->state == swarm::TaskState::complete;
  const bool has_log = task != nullptr && task->has_container && view.swarm.is_in_touch(*task);
  if (has_log && view.notes.log_of != task->id) {
    progress.trial.action = ReadLog{*task};
    return;
  }
  trial.verdict = has_passed ? "PASS" : "FAIL";
  trial.milliseconds = (view.now - since).count();
  if (has_log) trial.logs = view.notes.log;
  if (!has_passed) trial.message = "Its installation test failed: " + why_failed(view, task, timeout) + ".";
}

/// Names the test that the desired revision is to pass; empty if it has none. Scaling does not change it.
std::string trial_run_of(const Dossier& dossier, const Record& record) {
  const Json& test = dig(dossier.desired->blueprint.spec, "Test");
  if (test.is_null()) return {};
  return fingerprint(dump(test)) +
         fingerprint(fmt::format("{} {} {} {}", dossier.desired->identity, dossier.controls.retry,
                                 dossier.controls.restart, record.service_id));
}

}  // namespace

bool is_of_same_test(const Trial& trial, const Json& service) {
  return trial.run.starts_with(fingerprint(dump(dig(service, "Test"))));
}

void advance_trial(const View& view, Record& record, Progress& progress) {
  if (!record.rollout.setback.reason.empty()) return;
  Trial& trial = record.trial;
  const std::string run = trial_run_of(view.dossier(), record);
  if (trial.run != run) trial = {};
  if (run.empty() || progress.is_fallback || !progress.target) return;
  const Json& service = view.dossier().desired->blueprint.spec;
  const Tally& tally = progress.tally;
  // Without an instance there is nothing to test.
  if (tally.desired == 0 && !spec::is_job(service)) {
    if (trial.verdict.empty()) trial = {};
    progress.is_untested = trial.verdict != "PASS";
    return;
  }
  // Instances of the revision before must not answer for this one.
  const bool is_ready =
      view.fresh && progress.whole && !tally.stopping && (!spec::is_job(service) || progress.stable);
  if (trial.run.empty() && is_ready) trial = {run, view.now.time_since_epoch().count()};
  if (!trial.run.empty() && trial.verdict.empty()) conclude(view, service["Test"], trial, progress);
  progress.test = trial.run.empty() ? "" : trial.verdict.empty() ? "RUNNING" : trial.verdict;
  progress.stable = progress.stable && trial.verdict == "PASS";
}

std::string tested_by(const swarm::Service& runner, const std::string& il_id) {
  if (!runner.owner.starts_with("test:")) return {};
  const std::string prefix = owner_of_runner(il_id, "");
  return runner.owner.starts_with(prefix) ? runner.owner.substr(prefix.size()) : "";
}

bool is_spent(const swarm::Service& runner, const Catalog& catalog) {
  const std::string service = tested_by(runner, catalog.il_id());
  const Dossier& dossier = catalog.dossier(service);
  const Record& record = dossier.record;
  return !dossier.desired || !record.trial.verdict.empty() || !record.rollout.setback.reason.empty() ||
         runner_name(catalog.il_id(), service, record.trial) != runner.name;
}

std::string trial_result(const std::string& service, Revision revision, const Trial& trial) {
  std::vector<std::string> lines = trial.logs;
  if (!trial.message.empty()) lines.insert(lines.begin(), trial.message);
  return dump({{"Name", service},
               {"Kind", "installation"},
               {"Verdict", trial.verdict},
               {"Revision", revision},
               {"Time", format_time(Time(Time::duration(trial.since)))},
               {"Seconds", static_cast<double>(trial.milliseconds) / 1000},
               {"Message", join(lines, "\n")}});
}

}  // namespace af::reconcile
