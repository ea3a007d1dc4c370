#pragma once

#include <deque>
#include <optional>
#include <set>

#include "af/il.hpp"
#include "base/json.hpp"
#include "persistence/intake.hpp"
#include "persistence/shelf.hpp"

namespace af::persistence {

/// Keeps one set in step with the IL, for as long as one watch lasts. It throws `MustCopyAnew`, an
/// `Exception` if the IL or the connection fails, and anything else if the disk does.
class Follower {
 public:
  /// A set that is new is first filled from the IL's topics; any other goes on from its revision.
  Follower(Il& il, Intake& intake, const Settings& settings, const Shelf& shelf,
           const std::filesystem::path& set);
  ~Follower();

  /// Saves what has come, or comes within `patience`.
  void step(Duration patience);
  /// Writes the service's report. Once that has come back, the set has all that the IL had before it.
  void report(Json status);

  bool is_filling() const { return !unfilled_.empty(); }
  bool awaits_report() const { return awaited_ != 0; }
  /// How long the last report took to come back and be saved.
  Duration lag() const { return lag_; }
  /// Of the last change other than a report; 0 for none since this began.
  Revision last_change() const { return last_change_; }
  backup::Writer& writer() { return writer_; }

 private:
  void read_choice();
  void check_origin();
  void begin_filling();
  bool holds_requests(const std::string& id) const;
  void fill_next_page();
  void take(const Update& update);
  bool is_saved(const Event& event) const;
  void flush();

  Il& il_;
  Intake& intake_;
  const Settings& settings_;
  const Shelf& shelf_;
  backup::Writer writer_;
  bool is_new_;
  /// If the list of topics is not the IL's own: its keys, in lower case.
  std::optional<std::set<std::string>> chosen_;

  std::deque<std::string> unfilled_;
  std::string filled_until_;
  /// The watch begins with the last transaction that the set has, to see that the IL has the same.
  bool expects_last_ = false;

  backup::Origin origin_;
  std::vector<il::Change> unsaved_;
  std::size_t unsaved_bytes_ = 0;
  Time flushed_at_;
  Time checkpointed_at_;
  Revision last_change_ = 0;
  Revision awaited_ = 0;
  Time reported_at_;
  Duration lag_{};
  Handle watch_;
};

}  // namespace af::persistence
