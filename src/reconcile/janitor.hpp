#pragma once

#include "base/loop.hpp"
#include "reconcile/catalog.hpp"

namespace af::reconcile {

/// How long the history and the tombstone of a removed service are kept.
inline constexpr Duration removed_services_kept = std::chrono::hours(30 * 24);

/// Forgets removed services in time, so that a CI job that invents names does not fill the IL. Where a
/// volume lies is never forgotten.
class Janitor {
 public:
  Janitor(Loop& loop, Client& client, const Catalog& catalog)
      : loop_(loop), client_(client), catalog_(catalog) {
    sweep();
  }

 private:
  void sweep();

  Loop& loop_;
  Client& client_;
  const Catalog& catalog_;
  Handle timer_;
};

}  // namespace af::reconcile
