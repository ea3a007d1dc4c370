#pragma once

#include <compare>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "reconcile/status.hpp"

// What is stored about a service beside its spec. These are stored formats: the JSON has the members'
// own names, and a missing one reads as its default. Times are milliseconds since 1970.
namespace af::reconcile {

/// Orders desired writes even across a restore from a backup, after which revisions repeat.
struct Stamp {
  std::int64_t time = 0;
  Revision revision = 0;
  std::strong_ordering operator<=>(const Stamp&) const = default;
};
Stamp stamp_of(Time time, Revision revision);
/// As in the label `af.stamp`.
std::string to_text(const Stamp& stamp);
/// One that cannot be read may be a later release's. It counts as the newest, so that its service is left
/// alone.
Stamp parse_stamp(std::string_view text);

/// What the names in a spec stood for when its revision was made.
struct Pins {
  /// The image for which `digest` holds.
  std::string image;
  std::string digest;
  /// Versions by name, of those that are declared.
  std::map<std::string, std::string> configs;
  std::map<std::string, std::string> secrets;
  /// Its containers get a token for the IL.
  bool credentials = false;
  bool operator==(const Pins&) const = default;
};

/// The value of `AFControls`: the part of a desired state that is not in its spec. Hooks write it, always
/// with a new revision of the spec.
struct Controls {
  Pins pins;
  /// The revisions of the last `restart` and `retry`.
  Revision restart = 0;
  Revision retry = 0;
  bool paused = false;
  /// The versions of configs and secrets that revisions in the history are pinned to.
  std::set<std::string> kept;
  bool operator==(const Controls&) const = default;
};

/// All that it takes to run one revision.
struct Blueprint {
  Revision revision = 0;
  /// In normal form.
  Json spec;
  Pins pins;
  bool operator==(const Blueprint&) const = default;
};
/// Equal for two blueprints exactly if going from one to the other replaces no instance by itself.
std::string identity_of(const Blueprint& blueprint);

/// Says that the key was deleted. It outlives the removal, so that a create that the engine carries out
/// late is still taken back.
struct Tombstone {
  /// Zero if the key was never deleted.
  Stamp at;
  /// The one service that may be removed. It is cleared when the last container has gone.
  std::string service_id;
  std::vector<std::string> depends_on;
  bool operator==(const Tombstone&) const = default;
};

/// Why a rollout was given up.
struct Setback {
  /// Empty if there is none.
  std::string reason;
  std::string message;
  /// The failed instance, until its log has been read.
  std::string task_id;
  std::vector<std::string> logs;
  bool operator==(const Setback&) const = default;
};

/// The way to one task template.
struct Rollout {
  std::string identity;
  Revision retry = 0;
  Revision restart = 0;
  /// It has passed the checks that come before its first write.
  bool admitted = false;
  /// Until it is admitted, the swarm holds the stable revision.
  bool from_stable = false;
  Setback setback;
  /// Failures by slot, or by node, since it was last stable.
  std::map<std::string, int> strikes;

  // These start anew with each revision, and with a setback.
  Revision revision = 0;
  /// When it last made progress; 0 while it waits for others.
  std::int64_t since = 0;
  std::int64_t progress = 0;
  /// All its instances have been seen running at once.
  bool reached = false;
  bool operator==(const Rollout&) const = default;
};

/// One run of the spec's `Test`.
struct Trial {
  /// Names the test and the rollout; empty until it begins.
  std::string run;
  std::int64_t since = 0;
  /// `PASS` or `FAIL`; empty while it runs.
  std::string verdict;
  std::int64_t milliseconds = 0;
  std::string message;
  std::vector<std::string> logs;
  bool operator==(const Trial&) const = default;
};

struct Home {
  std::string node_id;
  std::string hostname;
  bool operator==(const Home&) const = default;
};

/// The value of `AFRecords`: what the reconciler must remember across restarts.
struct Record {
  Tombstone tombstone;
  /// The service that this key manages. It counts even without our label, which a job cannot be given
  /// without running again.
  std::string service_id;
  /// The owner label that the service had when it was adopted.
  std::string adopted_from;
  /// The last revision under which a service was ours. A revision adopts once, so two ILs cannot fight.
  Revision claimed = 0;
  /// Where each local volume lies. It outlives the key.
  std::map<std::string, Home> homes;

  /// In an IL that was built from a backup: the backup's revision, until the service may be changed again;
  /// and whether it has yet to get this IL's credentials.
  Revision restored_at = 0;
  bool needs_credentials = false;

  Rollout rollout;
  Trial trial;
  /// The last revision that was stable; its revision is 0 if none was.
  Blueprint stable;
  /// The latest of those that were.
  std::vector<Revision> stable_revisions;
  Revision running_revision = 0;
  std::int64_t restarts = 0;
  std::vector<Failure> failures;
  /// Failed tasks that are counted already, for as long as Swarm lists them.
  std::set<std::string> counted;
  bool operator==(const Record&) const = default;
};

std::string to_text(const Pins& pins);
std::string to_text(const Controls& controls);
std::string to_text(const Record& record);
Pins parse_pins(const Json& stored);
/// These give the defaults for no entry.
Controls parse_controls(const EntryPtr& entry);
Record parse_record(const EntryPtr& entry);

}  // namespace af::reconcile
