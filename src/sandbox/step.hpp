#pragma once

#include <optional>

#include "sandbox/history.hpp"

// Pure decisions: from the topics as they are to one transaction.
namespace af::sandbox {

inline constexpr std::size_t deepest_nesting = 32;

struct Root {
  std::string name;
  /// Each request for a change waits for an outside validator's verdict.
  bool is_validated = false;
};

/// The end of a request. It may be thrown, before anything has been written for it.
struct Answer {
  /// `OK`, `CONFLICT` or `REJECTED`.
  std::string status = "OK";
  std::string message;
  std::vector<std::string> targets;
};
[[noreturn]] void reject(std::string message);

/// What the requests of one transaction share.
class Step {
 public:
  explicit Step(Tables& tables) : draft(tables) {}

  /// The root's name, or an empty one, gives the root. Letter case does not count.
  std::optional<model::Sandbox> find(const std::string& root, const std::string& id) const;
  /// The sandbox, of any root in the IL, whose topics' names end so.
  std::optional<model::Sandbox> holder_of(const std::string& ending) const;
  History& history(const model::Sandbox& sandbox);
  /// Its basis and each above that; no more than may be nested, as a damaged list could lead in a circle.
  std::vector<model::Sandbox> above(const model::Sandbox& sandbox) const;
  Bases bases_of(const model::Sandbox& sandbox) const;
  History& basis_of(const model::Sandbox& sandbox);
  void make_topics(const model::Sandbox& sandbox, bool is_validated, bool start_anew = false);

  bool is_restricted(const std::string& root, const std::string& writer) const;
  void check_rights(const std::string& root, const std::string& writer,
                    const std::vector<const Command*>& commands) const;

  /// Consumes a request, and publishes its reply if there is a topic for that.
  void answer(const std::string& topic, const std::string& key, const std::string& replies,
              const Answer& answer, Id next);
  Transaction finish();

  Draft draft;
  /// An accept or undo has been looked at, which takes time even if it writes nothing.
  bool is_long = false;

 private:
  std::map<std::string, History> histories_;
  mutable std::map<std::string, std::optional<model::Sandbox>> holders_;
};

/// changes.cpp: a request of `SBRequests`.
void change(Step& step, const model::Sandbox& sandbox, const Entry& request);
void accept(Step& step, const model::Sandbox& sandbox, const Entry& request);
/// management.cpp: a request of `SBMgmtCommands`. `subject` is set to the sandbox that it is about, if that
/// exists.
void manage(Step& step, const Root& root, const Entry& request, std::optional<model::Sandbox>& subject);

}  // namespace af::sandbox
