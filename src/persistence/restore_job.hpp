#pragma once

#include "base/json.hpp"
#include "persistence/restore.hpp"
#include "persistence/shelf.hpp"

namespace af::persistence {

/// Carries out a request to restore once, however often the service starts. Its state is `restore.json` on
/// the volume.
class RestoreJob {
 public:
  RestoreJob(const Settings& settings, const Shelf& shelf);

  /// Does what is left to do, if anything. `keep_going` runs now and then, and may throw to break off.
  void run(Il& il, const std::function<void()>& keep_going);
  /// Says that the service works as it is now deployed. If that is without a request, the same words are a
  /// new one.
  void settle();
  /// For the service's report; null if there has been no restore.
  Json summary() const;

 private:
  void store() const;
  void begin();

  const Settings& settings_;
  const Shelf& shelf_;
  /// The last one that was begun.
  std::string request_;
  std::string service_id_;
  /// When its spec was last applied, by the IL's history; empty if that does not tell.
  std::string applied_;
  std::string from_;
  std::string il_id_;
  bool overwrites_ = false;
  bool is_done_ = true;
  RestoreProgress progress_;
};

}  // namespace af::persistence
