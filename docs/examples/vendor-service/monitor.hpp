#pragma once

#include <af/json.hpp>

#include "trip.pb.h"

/// Keeps an alert in `DelayAlerts` for each trip of `Trips` that is late, and answers `DelayQueries`.
class Monitor {
 public:
  /// Throws an `af::Exception` if it cannot make its topics.
  Monitor(af::Il il, af::OnError on_error);

 private:
  void take(const af::Update& update);

  af::Il il_;
  af::OnError on_error_;
  // Last, so that no callback runs once the rest has gone.
  af::Handle watch_;
  af::Handle server_;
};
