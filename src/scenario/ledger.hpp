#pragma once

#include <mutex>
#include <set>

#include "base/loop.hpp"
#include "scenario/world.hpp"

namespace af::scenario {

/// What a run has made or changed, so that its teardown takes back that and nothing else. Each thing is
/// noted before it is written, since a write can take effect and still fail. Failures throw an `Exception`.
class Ledger {
 public:
  explicit Ledger(World& world);

  /// A put, or without a value a delete. A key of `internalTopics` is a topic.
  void write(const std::string& topic, const std::string& key, const std::optional<std::string>& value);
  /// Applies documents, unless that would change what the run has not made. Gives afd's `changes`.
  Json deploy(const std::string& documents, const std::string& stack);
  void remove_service(const std::string& name);
  /// Those that it has made or found unchanged.
  std::set<std::string> services() const;

  /// What is written from now on stays.
  void close();
  /// Gives the services that it has deleted. It goes on after a failure, and adds that to `troubles`.
  std::set<std::string> remove_deployed(std::vector<std::string>& troubles);
  void restore_keys(std::vector<std::string>& troubles);

 private:
  struct Touched {
    std::string topic;
    std::string key;
    /// Null if it was not there when the run first wrote it.
    EntryPtr before;
    /// As the run has left it.
    Revision revision = Condition::absent;
  };

  std::string key_for(const std::string& topic, const std::string& value);
  void note_service(const std::string& topic, const std::string& name,
                    const std::optional<std::string>& value);
  bool note(const std::string& topic, const std::string& key, bool creates);
  bool runs_already(const std::string& service);
  void restore(const Touched& touched);

  World& world_;
  /// In lower case.
  std::set<std::string> older_topics_;
  mutable std::mutex mutex_;
  bool is_closed_ = false;
  /// By topic in lower case, and key.
  std::map<std::pair<std::string, std::string>, Touched> touched_;
  /// Names by kind.
  std::map<std::string, std::set<std::string>> deployed_;
  std::set<std::string> found_;
};

}  // namespace af::scenario
