#pragma once

#include <deque>
#include <memory>
#include <random>

#include "il/message_type.hpp"
#include "scenario/ledger.hpp"
#include "scenario/orders.hpp"
#include "scenario/outcome.hpp"
#include "scenario/program.hpp"

namespace af::scenario {

/// What one run is to do differently from the others.
struct Variant {
  /// The matrix's variables.
  Json variables = Json::object();
  Order order;
  std::uint64_t seed = 0;
};

/// All that the actors of one run share. Any thread may use it.
class Stage {
 public:
  struct Loop {
    Samples rounds;
    Instant first = Instant::max();
    Instant last;
    Json bounds;
  };
  struct Barrier {
    std::size_t waiting = 0;
    std::size_t passed = 0;
  };
  struct Dummies {
    /// In lower case.
    std::set<std::string> topics;
    /// The first call of the interaction that has not reached its dummy.
    std::size_t next = 0;
    /// What the interaction has captured.
    Json variables = Json::object();
  };

  Stage(const Scenario& its_scenario, World& its_world, Variant its_variant);

  /// The first one counts, and ends every wait of the phase.
  void report(Finding finding, const Lane& lane);
  std::optional<Finding> finding() const;
  /// Gives what ends its waits. Until the next phase, a mismatch is `verdict`. `anew` forgets the finding.
  std::stop_token begin_phase(Verdict verdict, bool anew = false);
  /// Ends the checks and stand-ins that have stayed on, and waits for them.
  void end_standing();
  void keep_standing(Handle handle);
  /// A check is let go before the phase ends, so that its last look still counts.
  void keep_check(Handle handle);
  void end_checks();

  void note(Arrow arrow);
  void hand_arrows_to(Outcome& outcome);
  /// As JSON, whatever the topic's type.
  Json value_of(const std::string& topic, const Entry& entry);
  /// Null if none was started under this name.
  std::shared_ptr<Program> program(const std::string& name) const;
  /// Where a step takes either, a program comes before a service of its name.
  Lane program_or_service(const std::string& name) const;

  const Scenario& scenario;
  World& world;
  const Variant variant;
  Ledger ledger;
  /// The variables of the environment and the matrix.
  Monitor<Json> shared;
  /// Are told of each change of them, under their lock.
  std::map<const void*, std::function<void(const Json&)>> listeners;
  Monitor<std::map<std::string, Barrier>> barriers;
  Monitor<std::map<const Step*, Loop>> loops;
  Monitor<Dummies> dummies;
  /// Those that stand-ins have yet to answer.
  Monitor<std::size_t> open_requests;
  Monitor<std::map<std::string, std::shared_ptr<Program>>> programs;

 private:
  const Instant began_ = right_now();
  mutable std::mutex mutex_;
  std::optional<Finding> finding_;
  Verdict verdict_ = Verdict::nogo;
  std::stop_source stop_;
  std::vector<Handle> standing_;
  std::vector<Handle> checks_;
  std::deque<Arrow> arrows_;
  std::size_t arrows_left_out_ = 0;
  std::mutex types_mutex_;
  il::Schemas schemas_;
  std::map<std::string, il::MessageType> types_;
};

/// One thread of a run, with its own variables.
struct Player {
  Stage& stage;
  std::stop_token stop;
  std::string name;
  Json variables = Json::object();
  std::mt19937_64 random;
  /// Of its block, itself included.
  std::size_t peers = 1;
  /// Set by `reply`.
  std::optional<Reply> reply;
  /// It has a topic's name, and answers in that one's lane.
  bool stands_in = false;

  Lane lane() const { return {stands_in ? "topic" : "actor", name}; }
  /// One that begins with a copy of its variables.
  Player child(std::string its_name, std::size_t its_peers = 1);
  Player stand_in_for(std::string topic);
  /// Its own and the shared ones.
  Json all_variables() const;
  Json variable(const std::string& wanted) const;
  Json substituted(const Json& value) const;
  /// Gives `change` the variable, wherever it lives; null if it is new.
  void change(const std::vector<std::string>& names,
              const std::function<void(const std::string&, Json&)>& change);
  void set(const Json& values);
  /// `captures` are pointers by variable.
  void capture(const Json& captures, const Json& value);
  /// Runs `work`, and reports whatever it throws.
  void attempt(const std::function<void()>& work) const;
};

/// A step's parts with the variables replaced, and checked again. Throws a `Finding`.
Json resolve(const Step& step, const Player& player);
Duration duration_in(const Json& parts, const char* name, Duration otherwise);
/// `TOPIC/KEY`; the key may be missing, or have slashes.
std::pair<std::string, std::string> topic_and_key(const Json& path);

inline constexpr Duration default_patience = std::chrono::seconds(10);
/// For a service to come or go.
inline constexpr Duration swarm_patience = std::chrono::minutes(2);

}  // namespace af::scenario
