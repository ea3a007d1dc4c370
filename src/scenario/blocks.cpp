#include <fmt/format.h>

#include <latch>

#include "base/text.hpp"
#include "base/units.hpp"
#include "scenario/grammar.hpp"
#include "scenario/steps.hpp"
#include "scenario/variables.hpp"

namespace af::scenario {
namespace {

/// Each waits until all threads exist, so that they start together.
void side_by_side(std::vector<std::pair<Player, const Steps*>> cast, const Player& parent) {
  static std::atomic<std::size_t> on_stage = 0;
  const Handle counted = on_release([size = cast.size()] { on_stage -= size; });
  on_stage += cast.size();
  if (on_stage > 2 * most_actors) {
    throw Finding{Verdict::nogo, fmt::format("Up to {} actors can run at once.", 2 * most_actors)};
  }
  std::latch start(1);
  std::vector<std::jthread> threads;
  {
    // Also if a thread cannot be had.
    const Handle signal = on_release([&] { start.count_down(); });
    for (auto& part : cast) {
      threads.emplace_back([&] {
        start.wait();
        part.first.attempt([&] { perform(*part.second, part.first); });
      });
    }
  }
  threads.clear();
  if (parent.stop.stop_requested()) throw Ended{};
}

std::string name_below(const Player& parent, const std::string& name) {
  return parent.peers > 1 ? parent.name + "." + name : name;
}

}  // namespace

void run_parallel(const Act& act) {
  std::vector<std::pair<Player, const Steps*>> cast;
  cast.reserve(act.step.actors.size());
  for (const Actor& actor : act.step.actors) {
    cast.emplace_back(act.player.child(name_below(act.player, actor.name), act.step.actors.size()),
                      &actor.steps);
  }
  side_by_side(std::move(cast), act.player);
}

void run_copies(const Act& act) {
  const auto count = act.argument().get<std::size_t>();
  if (count > most_actors) {
    throw Finding{Verdict::nogo, fmt::format("fork starts up to {} copies.", most_actors)};
  }
  const std::string name = name_below(act.player, as_text(act.parts.value("name", Json("copy"))));
  std::vector<std::pair<Player, const Steps*>> cast;
  for (std::size_t copy = 1; copy <= count; ++copy) {
    cast.emplace_back(act.player.child(name + std::to_string(copy), count), &act.step.body)
        .first.variables["copy"] = copy;
  }
  side_by_side(std::move(cast), act.player);
}

void run_loop(const Act& act) {
  const bool is_counted = act.argument().is_number();
  const std::size_t rounds = is_counted ? act.argument().get<std::size_t>() : SIZE_MAX;
  Instant began = right_now();
  const Instant end = began + (is_counted ? for_ever : duration_in(act.parts, "loop", {}));
  const Json outer_round = dig(act.player.variables, "round");
  for (std::size_t round = 1; round <= rounds && (round == 1 || began < end); ++round) {
    if (act.player.stop.stop_requested()) throw Ended{};
    act.player.variables["round"] = round;
    perform(act.step.body, act.player);
    const Instant now = right_now();
    act.stage().loops.change([&](auto& loops) {
      Stage::Loop& loop = loops[&act.step];
      loop.rounds.add(now - began);
      loop.first = std::min(loop.first, began);
      loop.last = std::max(loop.last, now);
      if (round == 1) loop.bounds = dig(act.parts, "bounds");
    });
    began = right_now();
  }
  if (!outer_round.is_null()) act.player.variables["round"] = outer_round;
}

void judge_loops(Stage& stage, std::vector<std::string>& notes) {
  auto loops = stage.loops.change([](auto& all) { return std::exchange(all, {}); });
  for (auto& each : loops) {
    const Step& step = *each.first;
    Stage::Loop& loop = each.second;
    if (loop.bounds.is_null() && !step.parts.contains("name")) continue;
    const double rate =
        1000 * static_cast<double>(loop.rounds.count()) / in_milliseconds(loop.last - loop.first);
    const auto time_of = [&](const std::string& name) {
      return loop.rounds.percentile(parse_number<int>(name.substr(1)).value_or(100));
    };
    const auto shown = [&](const std::string& name) {
      return name == "rate" ? fmt::format("{:.1f}/s", rate)
                            : fmt::format("{:.2f}ms", in_milliseconds(time_of(name)));
    };
    std::string& note = notes.emplace_back(fmt::format(
        "{}: {} rounds", as_text(step.parts.value("name", Json(step.place))), loop.rounds.count()));
    for (const std::string& name : bound_names) note += fmt::format(", {} {}", name, shown(name));
    at_step(step, [&] {
      for (const auto& bound : loop.bounds.items()) {
        const std::string& name = bound.key();
        const auto most = parse_duration(as_text(bound.value()));
        if (name == "rate" ? !bound.value().is_number() : !most) {
          throw Finding{Verdict::nogo, brief(&bound.value()) + " is no bound for " + name + "."};
        }
        if (name == "rate" ? bound.value() <= rate : time_of(name) <= most) continue;
        throw Finding{Verdict::fail, "The loop misses its bound on " + name + ".",
                      (name == "rate" ? "at least " : "at most ") + as_text(bound.value()), shown(name)};
      }
    });
  }
}

void run_in_order(const Act& act) {
  std::vector<Player> players;
  std::vector<std::vector<std::span<const Step>>> turns;
  for (const Actor& actor : act.step.actors) {
    players.push_back(act.player.child(actor.name));
    turns.push_back(turns_of(actor));
  }
  std::vector<std::size_t> taken(players.size());
  for (const std::size_t actor : act.stage().variant.order) {
    players[actor].attempt([&] { perform(turns[actor][taken[actor]++], players[actor]); });
    if (act.player.stop.stop_requested()) throw Ended{};
  }
}

void acquire(const Act& act) {
  Stage& stage = act.stage();
  const Duration patience = duration_in(act.parts, "within", 6 * default_patience);
  const bool has_it = stage.shared.await(act.player.stop, patience, [&](Json& shared) {
    if (integer_of(dig(shared, act.text())) < 1) return false;
    shared[act.text()] = integer_of(shared[act.text()]) - 1;
    for (const auto& [owner, listener] : stage.listeners) listener(shared);
    return true;
  });
  if (!has_it) {
    throw Finding{Verdict::fail, fmt::format("The semaphore {} was not free within {}.", act.text(),
                                             format_duration(patience))};
  }
}

void meet(const Act& act) {
  const std::size_t count = act.parts.value("count", act.player.peers);
  const Duration patience = duration_in(act.parts, "within", 6 * default_patience);
  const std::size_t passed = act.stage().barriers.change([&](auto& barriers) {
    Stage::Barrier& barrier = barriers[act.text()];
    if (++barrier.waiting < count) return barrier.passed;
    barrier.waiting = 0;
    return barrier.passed++;
  });
  if (!act.stage().barriers.await(act.player.stop, patience,
                                  [&](auto& barriers) { return barriers[act.text()].passed > passed; })) {
    throw Finding{Verdict::fail, fmt::format("Not all {} actors have reached the barrier {} within {}.",
                                             count, act.text(), format_duration(patience))};
  }
}

}  // namespace af::scenario
