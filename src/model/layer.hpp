#pragma once

#include <map>
#include <span>
#include <tuple>

#include "model/command.hpp"
#include "model/layout.hpp"

namespace af::model {

/// Orders the commands of one sandbox: a change set's id, and a place in it.
using Stamp = std::pair<Id, std::size_t>;

/// The value of a key of a snapshot.
std::string snapshot_text(Stamp stamp, const Command& command);

/// What one sandbox adds to its basis: its snapshot, and the change sets after that.
class Layer {
 public:
  /// An empty text erases. What is no snapshot entry or change set counts for nothing.
  void set_snapshot(const std::string& target, std::string_view text);
  void set_change_set(Id id, std::string_view text);
  void forget_change_sets_before(Id id);
  void forget_snapshot();

  /// In order, the commands that still count. They have the effect of all.
  std::vector<const Command*> combined() const;

  struct Finding {
    /// This layer settles the question, and its basis is not to be asked.
    bool is_final = false;
    /// Null if there is no value.
    const std::string* value = nullptr;
  };
  Finding find(const std::string& object, const std::string& attribute) const;

 private:
  /// By target and stamp; true for one of the snapshot.
  using Versions = std::map<std::tuple<std::string, Stamp, bool>, Command>;
  const Versions::value_type* latest(const std::string& target) const;
  bool is_deleted_after(const std::string& object, std::optional<Stamp> stamp) const;

  Versions versions_;
  std::map<Id, std::vector<Versions::iterator>> by_change_set_;
  std::map<std::string, Versions::iterator> by_snapshot_key_;
};

/// Attributes by object; the top is `/`.
using Objects = std::map<std::string, std::map<std::string, std::string>>;
/// The root's layer comes first.
Objects objects_of(std::span<const Layer> layers);
const std::string* value_in(std::span<const Layer> layers, const std::string& object,
                            const std::string& attribute);

}  // namespace af::model
