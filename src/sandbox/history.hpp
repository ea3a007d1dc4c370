#pragma once

#include "model/layer.hpp"
#include "sandbox/tables.hpp"

namespace af::sandbox {

using model::Command;
using model::Id;
/// The `next` of a sandbox's basis, and of each above that.
using Bases = std::vector<Id>;

/// One sandbox's change sets, snapshot and index of targets, within a draft. It checks nothing.
class History {
 public:
  /// So many of the latest change sets stay out of the snapshot, and can be undone.
  static constexpr std::size_t undo_depth = 1000;

  /// Without a stored head, as after its VOLATILE topics were lost, it is empty on the `bases` as they are.
  History(Draft& draft, model::Sandbox sandbox, const std::function<Bases()>& bases);

  const model::Sandbox& sandbox() const { return sandbox_; }
  const model::Head& head() const { return head_; }

  /// The targets that the commands collide with, of those touched by `seen` or later; for people, and at most
  /// a few. What came last by an accept of `except_from` does not count.
  std::vector<std::string> conflicts(const std::vector<const Command*>& commands, Id seen,
                                     const std::string& except_from = {}) const;
  /// The latest change sets that are not in the snapshot, newest first.
  std::vector<EntryPtr> latest(std::size_t count) const;
  model::Layer layer() const;

  /// It replaces the last change set if that has the same `author`, which is not empty, and no other targets.
  void append(std::string text, const std::vector<const Command*>& commands, const std::string& author,
              const std::string& from = {});
  void undo(const std::vector<EntryPtr>& change_sets);
  /// `generation` must be one that it has not had.
  void empty(bool is_cancel, const Bases& bases, std::uint64_t generation);
  void begin(const Bases& bases, std::uint64_t incarnation);
  void remove();

  /// Writes the head, if anything was done, and folds change sets into the snapshot if that is due.
  void finish();

 private:
  Id take_id();
  void touch(const Command& command, Id id, const std::string& from = {});
  void rest_on(const Bases& bases);
  void discard(const std::string& prefix);
  void fold();

  Draft& draft_;
  model::Sandbox sandbox_;
  std::string store_;
  std::string change_sets_;
  model::Head head_;
  bool is_changed_ = false;
};

/// Before a prefix whose keys, in the same topic, are still to be erased.
inline constexpr std::string_view garbage_prefix = "garbage/";

}  // namespace af::sandbox
