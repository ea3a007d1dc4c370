#pragma once

#include "base/json.hpp"
#include "persistence/restore.hpp"
#include "persistence/shelf.hpp"

namespace af::persistence {

/// The restore that the service was deployed for has ended with problems.
struct IncompleteRestore : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Carries out a request to restore once, however often the service starts. Its state is `restore.json` on
/// the volume.
class RestoreJob {
 public:
  RestoreJob(const Settings& settings, const Shelf& shelf);

  /// Does what is left to do, if anything. `keep_going` runs now and then, and may throw to break off.
  /// Throws `IncompleteRestore` at each start with a request that has had problems.
  void run(Il& il, const std::function<void()>& keep_going);
  /// Says that the service works as it is now deployed. From then on, any other request is a new one.
  void settle();
  /// For the service's report; null if there has been no restore.
  Json summary() const;

 private:
  void store() const;
  void begin();
  void call_off();
  void carry_out(Il& il, const std::function<void()>& keep_going);

  const Settings& settings_;
  const Shelf& shelf_;
  /// The last one that was begun.
  std::string request_;
  /// The one with which the service has last worked, and to which a rollback would return.
  std::string settled_request_;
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
