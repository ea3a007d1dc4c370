#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "af/client.hpp"

// The seam between the IL and whatever keeps it: an ordered log of evaluated transactions, and checkpoints.
namespace af::il {

/// One evaluated transaction.
struct Change {
  Revision revision = 0;
  std::vector<Event> events;
};

/// What one append makes durable, whole or not at all.
struct Batch {
  /// The last revision that the batch used. It names the batch.
  Revision head = 0;
  /// Revisions up to this one may go to VOLATILE writes without another append.
  Revision reserved = 0;
  /// Without the events of VOLATILE topics, unless the log is shared.
  std::vector<Change> changes;
  /// Its writer makes a checkpoint after it, so the other nodes need not.
  bool checkpoints = false;
};

/// All that the log keeps, as of one batch.
struct Checkpoint {
  struct Part {
    std::string topic;
    std::vector<EntryPtr> entries;
  };
  Revision head = 0;
  Revision reserved = 0;
  Time time;
  /// The log after this revision is kept, so that watches resume across a restart.
  Revision history_floor = 0;
  /// `internalTopics` comes first.
  std::vector<Part> parts;
};

struct Recovered {
  std::string id;
  std::uint64_t epoch = 0;
  Checkpoint checkpoint;
  /// Everything after the checkpoint's history floor.
  std::vector<Batch> log;
};

struct Appended {};
/// The log had gone on; nothing was written.
struct Overtaken {
  /// Those that no follower has been given.
  std::vector<Batch> missed;
};
/// With an error of the code `in_doubt`, the batch may be in the log.
using AppendResult = std::variant<Appended, Overtaken, Error>;

/// Callbacks run on the IL's loop.
class Storage {
 public:
  virtual ~Storage() = default;

  /// Called once, first. Throws if the data cannot be read whole.
  virtual Recovered recover() = 0;
  /// Appends if the log's last batch is `expected_head`. One append is under way at a time.
  virtual void append(Revision expected_head, Batch batch, std::function<void(AppendResult)> done) = 0;
  /// Runs beside appends. A checkpoint that fails loses nothing, as the log stays.
  virtual void checkpoint(Checkpoint checkpoint, Done<> done) = 0;

  /// Other nodes append too. Such a log keeps VOLATILE topics as well, since they must outlast a node.
  virtual bool is_shared() const { return false; }
  /// Gives the others' batches in the log's order, in which the answers to appends also stand.
  virtual void follow(const std::function<void(Batch)>& /*follower*/) {}
  /// Ends once the follower has all that was appended before this call.
  virtual void catch_up(Done<> done) { std::exchange(done, {})({}); }
};

}  // namespace af::il
