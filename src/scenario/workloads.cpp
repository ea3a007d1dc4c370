#include <csignal>

#include "base/files.hpp"
#include "base/text.hpp"
#include "input/load.hpp"
#include "scenario/steps.hpp"
#include "scenario/variables.hpp"

namespace af::scenario {
namespace {

void need_swarm(const Act& act) {
  if (!act.stage().world.can_deploy) {
    throw Finding{Verdict::nogo,
                  "With --local there is no swarm. Start a program instead, or leave --local out."};
  }
}

/// Files see the scenario's variables as a stack file sees those of the environment.
std::string documents_of(const Act& act, const std::string& stack) {
  if (act.argument().is_structured()) return dump(act.argument());
  input::Request request{.paths = {act.stage().scenario.folder / act.text()},
                         .stack = stack,
                         .environment = whole_environment()};
  const Json variables = act.player.all_variables();
  for (const auto& each : variables.items()) request.environment[each.key()] = as_text(each.value());
  const auto loaded = input::load(request);
  if (!loaded) throw Finding{Verdict::nogo, loaded.error().message};
  std::vector<std::string> texts;
  for (const input::Loaded& each : loaded->documents) texts.push_back(each.text);
  return "[" + join(texts, ",") + "]";
}

std::shared_ptr<Program> running_program(const Act& act) {
  auto program = act.stage().program(act.text());
  if (!program) throw Finding{Verdict::nogo, "No program was started as " + quote(act.text()) + "."};
  if (const auto code = program->exit_code()) {
    throw Finding{Verdict::fail, "The program " + quote(act.text()) + " had ended already, with the code " +
                                     std::to_string(*code) + "."};
  }
  return program;
}

}  // namespace

void deploy(const Act& act) {
  need_swarm(act);
  const std::string stack = act.parts.contains("stack") ? as_text(act.parts["stack"]) : "";
  const std::string documents = documents_of(act, stack);
  const Json changes = act.stage().ledger.deploy(documents, stack);
  const std::string until = act.parts.value("until", "running");
  const Instant deadline = right_now() + duration_in(act.parts, "within", swarm_patience);
  for (const Json& change : changes) {
    act.draw({lower(text_of(dig(change, "kind"))), text_of(dig(change, "name"))}, "deploy");
  }
  for (const Json& change : changes) {
    if (dig(change, "kind") != "Service" || until == "accepted") continue;
    const std::string& name = text_of(dig(change, "name"));
    await_service(act.player, name, until, integer_of(dig(change, "revision")),
                  std::chrono::ceil<std::chrono::seconds>(deadline - right_now()));
    act.draw_answer({"service", name}, until);
  }
}

void remove_service(const Act& act) {
  need_swarm(act);
  act.draw({"service", act.text()}, "remove");
  act.stage().ledger.remove_service(act.text());
  await_service(act.player, act.text(), "gone", 0, duration_in(act.parts, "within", swarm_patience));
}

void start_program(const Act& act) {
  Stage& stage = act.stage();
  std::map<std::string, std::string> variables = stage.world.contact;
  for (const auto& each : dig(act.parts, "env").items()) variables[each.key()] = as_text(each.value());
  std::vector<std::string> command;
  for (const Json& word : act.parts["command"]) command.push_back(as_text(word));
  act.draw({"program", act.text()}, "start");
  stage.programs.change([&](auto& programs) {
    const auto earlier = programs.find(act.text());
    if (earlier != programs.end() && !earlier->second->exit_code()) {
      throw Finding{Verdict::nogo, "The program " + quote(act.text()) + " is running already."};
    }
    programs.insert_or_assign(act.text(),
                              std::make_shared<Program>(command, variables, stage.scenario.folder));
  });
}

void stop_program(const Act& act) {
  act.draw({"program", act.text()}, "stop");
  if (!running_program(act)->end_with(SIGTERM, duration_in(act.parts, "within", default_patience))) {
    throw Finding{Verdict::fail, "The program " + quote(act.text()) + " has not ended on SIGTERM in time."};
  }
}

void kill_instance(const Act& act) {
  Stage& stage = act.stage();
  act.draw(stage.program_or_service(act.text()), "kill");
  if (stage.program(act.text()) || !stage.world.can_deploy) {
    running_program(act)->end_with(SIGKILL, default_patience);
    return;
  }
  const auto killed = stage.world.platform.kill(act.text());
  if (!killed) throw Finding{Verdict::nogo, killed.error().message};
  // Otherwise the next step could take the old state for the recovery.
  const Json gone = {
      {"Instances", {{"$not", {{"$contains", {{"Id", dig(*killed, "Instance")}, {"State", "running"}}}}}}}};
  const Step wait{"expect", act.step.place};
  expect({wait, act.player, {{"expect", {{"service", act.text()}}}, {"value", gone}}});
}

}  // namespace af::scenario
