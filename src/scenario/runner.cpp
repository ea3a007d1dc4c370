#include "scenario/runner.hpp"

#include <fmt/format.h>

#include <csignal>

#include "base/text.hpp"
#include "scenario/steps.hpp"
#include "scenario/variables.hpp"

namespace af::scenario {
namespace {

constexpr std::size_t lines_shown = 20;

std::vector<Json> cases_of(const Json& matrix) {
  std::vector<Json> cases = {Json::object()};
  for (const auto& variable : matrix.items()) {
    for (const Json& before : std::exchange(cases, {})) {
      for (const Json& value : variable.value()) cases.emplace_back(before)[variable.key()] = value;
    }
  }
  return cases;
}

Result<std::vector<Order>> orders_for(const Scenario& scenario, const RunOptions& options,
                                      std::vector<std::string>& notes) {
  constexpr std::int64_t usual_limit = 100;
  constexpr std::int64_t highest_limit = 100'000;
  const Step* block = scenario.interleaving();
  if (block == nullptr) {
    if (options.order.empty()) return std::vector<Order>(1);
    return Error{Code::invalid, "--order is for a scenario with interleave."};
  }
  if (!options.order.empty()) {
    const auto order = parse_order(options.order, block->actors);
    return order ? Result<std::vector<Order>>({*order}) : order.error();
  }
  std::vector<std::size_t> turns;
  turns.reserve(block->actors.size());
  for (const Actor& actor : block->actors) turns.push_back(turns_of(actor).size());
  const Json given = substitute(block->parts.value("limit", Json(usual_limit)),
                                [&](const std::string& name) { return dig(scenario.environment, name); });
  const std::int64_t limit = integer_of(given);
  if (limit < 1 || limit > highest_limit) {
    return Error{Code::invalid,
                 fmt::format("{}: limit is a number from 1 to {}.", block->place, highest_limit)};
  }
  Orders orders = orders_of(turns, limit, options.seed);
  if (orders.possible > static_cast<double>(limit)) {
    notes.push_back(fmt::format("This is a sample: {} of {:.10g} orders, chosen by --seed {}.", limit,
                                orders.possible, options.seed));
  }
  return std::move(orders.chosen);
}

void collect_logs(Stage& stage, Outcome& outcome) {
  stage.programs.read([&](const auto& programs) {
    for (const auto& [name, program] : programs) {
      const auto code = program->exit_code();
      if (code) outcome.notes.push_back(fmt::format("The program {} has exited with {}.", name, *code));
      outcome.logs[name] = program->life.read([](const Program::Life& life) {
        return std::vector(
            life.lines.end() - static_cast<std::ptrdiff_t>(std::min(lines_shown, life.lines.size())),
            life.lines.end());
      });
    }
  });
  for (const std::string& name : stage.ledger.services()) {
    std::vector<std::string>& lines = outcome.logs[name];
    const auto read = stage.world.platform.read_log(name, lines_shown, false, {},
                                                    [&](const std::string& line) { lines.push_back(line); });
    if (!read && read.error().code != Code::not_found) lines.push_back("(" + read.error().message + ")");
  }
  std::erase_if(outcome.logs, [](const auto& each) { return each.second.empty(); });
}

void act_out(Stage& stage, Player& player, Outcome& outcome) {
  const Scenario& scenario = stage.scenario;
  const std::stop_callback on_interruption(stage.world.interruption, [&] {
    stage.report({Verdict::nogo, "It was interrupted."}, player.lane());
  });
  player.attempt([&] {
    for (const Steps* phase : {&scenario.setup, &scenario.run, &scenario.assess}) {
      stage.begin_phase(phase == &scenario.setup ? Verdict::nogo : Verdict::fail);
      perform(*phase, player);
      judge_loops(stage, outcome.notes);
      catch_up(player);
    }
    await_dummies(player);
    catch_up(player);
    await_stand_ins(player);
  });
  stage.end_standing();
}

/// Gives what went wrong. Each part runs whatever came of the one before.
std::vector<std::string> tear_down(Stage& stage, Player& player) {
  std::vector<std::string> troubles;
  const auto try_to = [&](const std::function<void()>& work) {
    player.stop = stage.begin_phase(Verdict::nogo, true);
    player.attempt(work);
    stage.end_standing();
    if (const auto finding = stage.finding()) {
      troubles.push_back((finding->place.empty() ? "" : finding->place + ": ") + finding->message);
    }
  };
  stage.ledger.close();
  for (const Step& step : stage.scenario.teardown) try_to([&] { perform({&step, 1}, player); });
  for (const auto& [name, program] :
       stage.programs.change([](auto& all) { return std::exchange(all, {}); })) {
    program->end_with(SIGTERM, default_patience / 2);
  }
  // Services go first, or they might make topics anew.
  for (const std::string& name : stage.ledger.remove_deployed(troubles)) {
    try_to([&] { await_service(player, name, "gone", 0, swarm_patience); });
  }
  stage.ledger.restore_keys(troubles);
  return troubles;
}

void run_once(const Scenario& scenario, World& world, const Variant& variant, Outcome& outcome) {
  Stage stage(scenario, world, variant);
  Player player{
      stage, stage.begin_phase(Verdict::nogo), "test", {{"actor", "test"}}, std::mt19937_64(variant.seed)};
  act_out(stage, player, outcome);
  if (const auto finding = stage.finding()) outcome.finding = *finding;
  stage.hand_arrows_to(outcome);
  if (outcome.verdict() != Verdict::pass && !world.interruption.stop_requested()) {
    collect_logs(stage, outcome);
  }
  for (const std::string& trouble : tear_down(stage, player)) {
    if (outcome.verdict() == Verdict::pass) {
      outcome.finding = {Verdict::nogo, "Its steps passed, but its teardown did not."};
    }
    outcome.notes.push_back("Teardown: " + trouble);
  }
}

void name_culprit(const Scenario& scenario, const Variant& variant, const RunOptions& options,
                  Outcome& outcome) {
  std::vector<std::string> words;
  std::string flags;
  for (const auto& each : variant.variables.items()) {
    flags += " --set " + shell_word(words.emplace_back(each.key() + "=" + as_text(each.value())));
  }
  if (!variant.order.empty()) {
    const std::string order = to_text(variant.order, scenario.interleaving()->actors);
    words.push_back("order " + order);
    flags += " --order " + order;
  }
  outcome.culprit = join(words);
  outcome.replay =
      fmt::format("{}{} --seed {} {}", options.command, flags, options.seed, shell_word(scenario.file));
}

}  // namespace

std::string shell_word(const std::string& text) {
  if (!text.empty() && is_word(text, "-_./,=:+@")) return text;
  return "'" + join(split(text, '\''), "'\\''") + "'";
}

Outcome run_scenario(const Scenario& scenario, World& world, const RunOptions& options) {
  Outcome outcome{.name = scenario.name, .file = scenario.file, .began = time_of_day()};
  const Instant began = right_now();
  try {
    const std::vector<Order> orders = orders_for(scenario, options, outcome.notes).value();
    const std::vector<Json> cases = cases_of(scenario.matrix);
    outcome.planned_runs = cases.size() * orders.size();
    while (outcome.runs < outcome.planned_runs && outcome.verdict() == Verdict::pass) {
      const Variant variant{cases[outcome.runs / orders.size()], orders[outcome.runs % orders.size()],
                            options.seed};
      ++outcome.runs;
      run_once(scenario, world, variant, outcome);
      if (outcome.verdict() != Verdict::pass) name_culprit(scenario, variant, options, outcome);
    }
  } catch (const Exception& failure) {
    outcome.finding = {Verdict::nogo, failure.what()};
  }
  outcome.took = right_now() - began;
  return outcome;
}

}  // namespace af::scenario
