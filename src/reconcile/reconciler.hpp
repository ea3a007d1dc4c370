#pragma once

#include <deque>
#include <functional>
#include <string>
#include <unordered_map>

#include "reconcile/attempts.hpp"
#include "reconcile/decide.hpp"
#include "reconcile/janitor.hpp"
#include "reconcile/journal.hpp"
#include "reconcile/object_keeper.hpp"
#include "swarm/observer.hpp"

namespace af::reconcile {

struct ReconcilerOptions {
  swarm::ObserverOptions observer;
  /// Of writes to the engine; as many reads about images and logs may run beside them.
  std::size_t parallel_calls = 8;
  /// Gets the address of the engine's node whenever the engine is there again, before any decision.
  std::function<void(const std::string&)> on_node_address;
  /// For a node of a cluster, which only observes until `lead` says otherwise.
  Confirm confirm;
};

/// The loop around `decide`. It queues names, not events, and has one pass over a name under way at a
/// time. A pass stores the record first, and calls the engine only once the stored record asks for that.
class Reconciler {
 public:
  /// `client` is a system principal. `on_ready` runs once the current states no longer date from before
  /// this start: they have been observed, or say that the engine is away.
  Reconciler(Loop& loop, Client& client, Catalog& catalog, swarm::Engine& engine, ReconcilerOptions options,
             std::function<void()> on_ready);
  ~Reconciler();

  void lead(bool leads);
  const swarm::Observer& observer() const { return observer_; }
  /// The view of a service as it stands.
  View view_of(const std::string& name) const;

 private:
  struct Work {
    bool queued = false;
    /// A commit or an engine call is under way. A pass follows, and runs meanwhile only to say that the
    /// engine is away.
    bool storing = false;
    bool calling = false;
    /// The snapshot does not show our own last write yet.
    bool blind = false;
    /// The revision that `notes` and `attempts` are about.
    Revision revision = 0;
    Notes notes;
    Attempts attempts;
    Handle timer;
    Handle reading;

    bool is_busy() const { return storing || calling; }
  };
  /// Engine calls of one sort.
  struct Lane {
    std::size_t in_use = 0;
    std::deque<std::string> waiting;
    std::set<std::string> listed;
  };

  void on_catalog_change(const Catalog::Changes& changes);
  void on_swarm_change(const swarm::Observer::Changes& changes);
  void note_runner(const std::string& name);
  void touch(const std::string& name);
  void touch_all();
  void run_queue_soon();
  void run_queue();
  void pass(const std::string& name, Work& work);
  void store(const std::string& name, Work& work, const Decision& decision, bool with_status);
  void act(const std::string& name, Work& work, const Action& action);
  void write(const std::string& name, const Action& action);
  void release(const std::string& name, Lane& lane);
  void admit_waiting(Lane& lane);
  void report_if_ready();

  Loop& loop_;
  Client& client_;
  Catalog& catalog_;
  swarm::Engine& engine_;
  ReconcilerOptions options_;
  std::function<void()> on_ready_;
  Journal journal_;
  swarm::Observer observer_;
  Writer writer_;
  ObjectKeeper objects_;
  std::optional<Janitor> janitor_;
  /// Nothing until it is known.
  std::optional<bool> leads_;

  std::unordered_map<std::string, Work> work_;
  /// The service that each trial's runner tests, by the runner's name.
  std::map<std::string, std::string> runners_;
  std::deque<std::string> queue_;
  bool queue_running_ = false;
  std::size_t commits_under_way_ = 0;
  Lane writes_;
  Lane inquiries_;
  Lifetime lifetime_;
};

}  // namespace af::reconcile
