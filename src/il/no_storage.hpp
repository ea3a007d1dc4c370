#pragma once

#include "base/loop.hpp"
#include "il/identity.hpp"
#include "il/storage.hpp"

namespace af::il {

/// For an IL that lives in memory alone: a new one, or what was recovered elsewhere.
class NoStorage final : public Storage {
 public:
  explicit NoStorage(Loop& loop, Recovered recovered = {Identity{}.id, random_epoch()})
      : loop_(loop), recovered_(std::move(recovered)) {}

  Recovered recover() override { return std::move(recovered_); }
  void append(Revision /*head*/, Batch /*batch*/, std::function<void(AppendResult)> done) override {
    loop_.post([done = std::move(done)] { done(Appended{}); });
  }
  void checkpoint(Checkpoint /*checkpoint*/, Done<> done) override { done({}); }

 private:
  Loop& loop_;
  Recovered recovered_;
};

}  // namespace af::il
