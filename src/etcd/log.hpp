#pragma once

#include <map>

#include "etcd/checkpoints.hpp"
#include "etcd/turns.hpp"

namespace af::etcd {

/// The IL's log in etcd. An append is one compare-and-swap on the head. Each record names the one before,
/// so whichever way records come (by the watch, with a lost race, or read on purpose), they are taken in
/// order and without a gap, and nothing rests on etcd's watch being whole.
class Log final : public il::Storage {
 public:
  struct Listener {
    /// etcd has not answered for a while, and calls now fail at once; or it answers again.
    std::function<void(const Result<>&)> on_contact;
    /// This copy cannot be brought up to date, and the IL must be read anew. Nothing is answered after it.
    std::function<void(const std::string& why)> on_lost;
  };

  Log(Loop& loop, Client& client, Upkeep& upkeep, Layout layout, std::string node, il::Recovered recovered,
      Position position, Listener listener);

  il::Recovered recover() override { return std::move(recovered_); }
  void append(Revision expected_head, il::Batch batch, std::function<void(il::AppendResult)> done) override;
  void checkpoint(il::Checkpoint checkpoint, Done<> done) override;
  bool is_shared() const override { return true; }
  void follow(const std::function<void(il::Batch)>& follower) override;
  void catch_up(Done<> done) override;

  const Position& position() const { return position_; }
  const Result<>& contact() const { return contact_; }

 private:
  struct Append {
    Record record;
    std::function<void(il::AppendResult)> done;
    std::size_t staged = 0;
    Handle hold;
    /// It has lost, and is told so when its turn has come.
    bool is_in_line = false;
  };
  using AppendPtr = std::shared_ptr<Append>;

  void stage(const AppendPtr& append);
  void swap_head(const AppendPtr& append);
  void fail(const AppendPtr& append, const Error& error);
  void overtake();
  void finish(const il::AppendResult& result);
  Put request_for_turn(Duration patience) const;
  Duration patience_for(const Append& append) const;

  void watch();
  void receive(Pairs pairs);
  void drain();
  void fetch_chunks(const Position& position);
  void pull();
  void check_head();
  void await_head(const Position& before, const Pairs& found, std::vector<Done<>> waiting);
  void tick();
  void lose_contact(const Error& error);
  void lose(const std::string& why);

  Loop& loop_;
  Client& client_;
  Upkeep& upkeep_;
  Layout layout_;
  std::string node_;
  il::Recovered recovered_;
  Listener listener_;
  std::function<void(il::Batch)> follower_;

  /// Of the last record that the store has.
  Position position_;
  /// Later ones, by head.
  std::map<Revision, Record> inbox_;
  bool is_fetching_ = false;
  bool is_pulling_ = false;
  bool is_far_behind_ = false;
  bool is_lost_ = false;
  Result<> contact_;

  AppendPtr append_;
  /// Races lost in a row.
  int losses_ = 0;
  /// How long the store took to come back after the last of them.
  Duration evaluation_{};
  Turns turns_;

  /// Callers of `catch_up`: for the next check of the head, and for the head that a check has found.
  std::vector<Done<>> unchecked_;
  std::multimap<Revision, Done<>> behind_;
  int checks_ = 0;
  bool is_check_due_ = false;
  Handle overdue_;

  Handle watch_;
  int quiet_ticks_ = 0;
  Handle ticker_;
  Lifetime lifetime_;
};

}  // namespace af::etcd
