#pragma once

#include <optional>

#include "fakes/manual_loop.hpp"
#include "il/storage.hpp"

namespace af::test {

/// A log in memory that outlives the stores on it.
class MemoryStorage final : public il::Storage {
 public:
  explicit MemoryStorage(ManualLoop& loop) : loop_(loop) {}

  il::Recovered recover() override { return stored; }

  void append(Revision expected_head, il::Batch batch, std::function<void(il::AppendResult)> done) override {
    il::Overtaken overtaken;
    for (const il::Batch& each : stored.log) {
      if (each.head > expected_head) overtaken.missed.push_back(each);
    }
    il::AppendResult result = il::Appended{};
    if (!overtaken.missed.empty()) {
      result = overtaken;
    } else {
      if (!next_error || next_error->code == Code::in_doubt) stored.log.push_back(std::move(batch));
      if (next_error) result = *std::exchange(next_error, std::nullopt);
    }
    loop_.later(append_time, [done = std::move(done), result] { done(result); });
  }

  void checkpoint(il::Checkpoint checkpoint, Done<> done) override {
    std::erase_if(stored.log, [&](const il::Batch& each) { return each.head <= checkpoint.history_floor; });
    stored.checkpoint = std::move(checkpoint);
    loop_.post([done = std::move(done)] { done({}); });
  }

  il::Recovered stored{.id = "test-il", .epoch = 7};
  Duration append_time = std::chrono::milliseconds(1);
  /// The answer to the next append, which is carried out all the same if this is `in_doubt`.
  std::optional<Error> next_error;

 private:
  ManualLoop& loop_;
};

}  // namespace af::test
