#pragma once

#include <span>

#include "scenario/match.hpp"
#include "scenario/stage.hpp"

// Carries steps out. Each throws a `Finding` if it fails, and `Ended` if the run is over.
namespace af::scenario {

void perform(std::span<const Step> steps, Player& player);
/// Gives the step's place, and the verdict that an error means, to what `work` throws.
void at_step(const Step& step, const std::function<void()>& work);

/// A step as it is carried out.
struct Act {
  const Step& step;
  Player& player;
  /// With the variables replaced.
  Json parts;

  const Json& argument() const { return dig(parts, step.verb); }
  std::string text() const;
  Stage& stage() const { return player.stage; }
  void draw(const Lane& to, const std::string& label) const { stage().note({player.lane(), to, label}); }
  void draw_answer(const Lane& from, const std::string& label) const {
    stage().note({from, player.lane(), label, Arrow::Kind::answer});
  }
};

// steps.cpp
void make_request(const Act& act);
/// `whole` is the value that was matched, if it is worth showing.
Finding finding_of(const std::string& what, const Mismatch& wrong, const Json* whole);

// checks.cpp
void expect(const Act& act);
/// `never` and `always`.
void hold_check(const Act& act);
/// Returns once the checks that are on have seen all that the IL had when this was called.
void catch_up(Player& player);
/// Waits until a service is `gone`, `running` or `stable`, in `revision` or, if that is 0, in any.
void await_service(Player& player, const std::string& name, const std::string& until, Revision revision,
                   Duration patience);

// workloads.cpp
void deploy(const Act& act);
void remove_service(const Act& act);
void start_program(const Act& act);
void stop_program(const Act& act);
void kill_instance(const Act& act);

// blocks.cpp
void run_parallel(const Act& act);
void run_copies(const Act& act);
void run_loop(const Act& act);
void run_in_order(const Act& act);
void acquire(const Act& act);
void meet(const Act& act);
/// Adds the figures of the loops so far to `notes`, holds them to their bounds, and forgets them.
void judge_loops(Stage& stage, std::vector<std::string>& notes);

// stand_ins.cpp
void serve(const Act& act);
void start_dummy(const Act& act);
void play(const Act& act);
/// Lets them finish what they have been asked, as their checks count too.
void await_stand_ins(Player& player);
/// Fails unless every request that the interaction has for a dummy comes.
void await_dummies(Player& player);

}  // namespace af::scenario
