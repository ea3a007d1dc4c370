#pragma once

#include <atomic>

#include "af/il.hpp"
#include "sandbox/desk.hpp"

namespace af::sandbox {

/// Writes what the desk plans, one transaction at a time, among the callbacks of its `Il`.
class Manager {
 public:
  /// `on_end` gets the reason why it cannot go on.
  Manager(Il il, Settings settings, std::function<void(const std::string&)> on_end);
  Manager(const Manager&) = delete;
  Manager& operator=(const Manager&) = delete;
  ~Manager();

  /// Its topics are there, and it has read them.
  bool is_serving() const { return is_serving_; }
  /// It rises each second, unless the manager hangs.
  std::uint64_t ticks() const { return ticks_; }

 private:
  void take(const Result<Update>& update);
  void plan_after(std::chrono::milliseconds delay);
  void plan();
  void finish(const Result<Commit>& commit);
  void tick();
  void end(const std::string& why);

  Il il_;
  Desk desk_;
  std::function<void(const std::string&)> on_end_;
  std::atomic<bool> is_serving_ = false;
  std::atomic<std::uint64_t> ticks_ = 0;
  Cursor seen_;
  /// The desk must have this revision, its own last, before it plans again.
  Revision awaited_ = 0;
  bool is_writing_ = false;
  bool is_due_ = false;
  bool has_ended_ = false;
  Handle timer_;
  Handle ticker_;
  Handle watch_;
  Handle start_;
  std::optional<Lifetime> lifetime_{std::in_place};
};

}  // namespace af::sandbox
