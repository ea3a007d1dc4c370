#include "afctl/waiting.hpp"

#include <fmt/format.h>

#include "afctl/output.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "reconcile/goal.hpp"
#include "reconcile/topics.hpp"

namespace af::afctl {
namespace {

using reconcile::Outcome;
using reconcile::Until;
using reconcile::Wait;
using Goals = std::map<std::string, reconcile::Goal>;

struct WaitSettings {
  Until until;
  Duration timeout;
  /// All of a command's waits share one time-out, which counts from here.
  Instant start = std::chrono::steady_clock::now();
};

WaitSettings wait_settings(const Arguments& arguments) {
  const auto until = reconcile::parse_until(arguments.until);
  const auto timeout = parse_duration(arguments.timeout);
  if (!until) throw Stop{Exit::bad_input, until.error().message};
  if (!timeout) {
    throw Stop{Exit::bad_input,
               "--timeout is a duration such as 30s or 5m, not " + quote(arguments.timeout) + "."};
  }
  return {*until, *timeout};
}

/// Shows a wait: as a block that is redrawn on a terminal, else as a line for each change.
class ProgressView {
 public:
  ProgressView(const Wait& wait, bool to_stderr)
      : wait_(wait), to_stderr_(to_stderr), live_(!to_stderr && LiveBlock::is_possible()) {}

  void note(const std::string& name) { changed_.insert(name); }

  void show(Duration elapsed, bool is_last) {
    if (!live_) return print_changes();
    if (!is_last && elapsed - drawn_at_ < std::chrono::milliseconds(80)) return;
    drawn_at_ = elapsed;
    std::vector<std::string> lines;
    if (!is_last) {
      lines.push_back(fmt::format("Waiting for {} of {} ({}s)", wait_.culprits().size(), wait_.goals().size(),
                                  elapsed / std::chrono::seconds(1)));
      for (const std::string& name : wait_.culprits()) lines.push_back(wait_.describe(name));
    }
    for (const auto& [name, goal] : wait_.goals()) {
      if (!wait_.culprits().contains(name)) lines.push_back(wait_.describe(name));
    }
    block_.draw(lines);
  }

 private:
  void print_changes() {
    for (const std::string& name : std::exchange(changed_, {})) {
      const std::string line = wait_.describe(name);
      if (std::exchange(shown_[name], line) != line) to_stderr_ ? print_note(line) : print(line);
    }
  }

  const Wait& wait_;
  bool to_stderr_;
  bool live_;
  std::set<std::string> changed_;
  std::map<std::string, std::string> shown_;
  LiveBlock block_;
  Duration drawn_at_ = -std::chrono::seconds(1);
};

void follow_until_over(Wait& wait, const WaitSettings& settings, bool to_stderr) {
  ProgressView view(wait, to_stderr);
  const auto elapsed = [&] { return std::chrono::steady_clock::now() - settings.start; };
  // There is always time for one look, even if none is left of the time-out.
  const Duration longest_silence = std::max(settings.timeout, elapsed()) + std::chrono::seconds(2);
  const auto note = [&](const std::string& name, std::string_view value) {
    wait.note(name, value);
    view.note(name);
  };
  // One that is gone before the watch begins brings no event.
  for (const auto& [name, goal] : wait.goals()) view.note(name);
  bool has_snapshot = false;
  const auto on_event = [&](const TopicEvent& event) {
    if (event.type == "list-again") {
      for (const auto& [name, goal] : wait.goals()) note(name, {});
    }
    if (wait.concerns(event.key)) note(event.key, event.value);
    if (!event.ends) return true;
    has_snapshot = true;
    if (wait.outcome() != Outcome::open) return false;
    view.show(elapsed(), false);
    return true;
  };
  const auto on_idle = [&] {
    if (has_snapshot) view.show(elapsed(), false);
    if (!has_snapshot && elapsed() > longest_silence) throw Stop{Exit::unreachable, "afd does not answer."};
    return !has_snapshot || elapsed() < settings.timeout;
  };
  watch(reconcile::topic::current, wait.goals().size() == 1 ? wait.goals().begin()->first : "", on_event,
        on_idle);
  view.show(elapsed(), true);
}

/// `members` is JSON text that begins the object for `-o json`.
Exit wait_for(const Arguments& arguments, const WaitSettings& settings, Goals goals,
              const std::string& members) {
  Wait wait(std::move(goals));
  if (!wait.goals().empty()) follow_until_over(wait, settings, arguments.wants_json());
  const Outcome outcome = wait.outcome();
  const Exit exit = outcome == Outcome::reached ? Exit::done
                    : outcome == Outcome::open  ? Exit::timed_out
                                                : Exit::failed;
  for (const std::string& name : wait.culprits()) {
    print_note((outcome == Outcome::open ? "afctl: timed out after " + arguments.timeout + ": " : "afctl: ") +
               wait.describe(name));
    if (!wait.status(name)) continue;
    for (const std::string& line : wait.status(name)->logs) print_note("  | " + line);
  }
  if (arguments.wants_json()) {
    const char* result = exit == Exit::done ? "done" : exit == Exit::timed_out ? "timeout" : "failed";
    print_json(fmt::format(R"({{{}"result":"{}","states":{}}})", members, result, wait.states_text()));
  }
  return exit;
}

}  // namespace

Exit change_and_wait(const Arguments& arguments, const HttpRequest& request) {
  const WaitSettings settings = wait_settings(arguments);
  if (settings.until == Until::gone) throw Stop{Exit::bad_input, "--until is running or stable here."};
  HttpRequest asked = request;
  if (!arguments.no_wait) {
    // afd waits for networks and configs. Services are watched from here, to show their progress.
    asked.path +=
        (contains(asked.path, "?") ? "&" : "?") + ("wait=objects&timeout=" + url_encode(arguments.timeout));
    asked.silence += std::chrono::duration_cast<std::chrono::seconds>(settings.timeout);
  }
  const Json changes = Json::parse(call(asked).body).at("changes");
  Goals goals;
  for (const Json& change : changes) {
    const std::string& name = text_of(change["name"]);
    if (!arguments.wants_json()) {
      const std::string& note = text_of(dig(change, "note"));
      print(fmt::format("{} {} {}{}{}", lower(text_of(change["kind"])), name, text_of(change["action"]),
                        note.empty() ? "" : ", ", note));
    }
    if (change["kind"] == "Service") {
      goals[name] = {change["action"] == "removed" ? Until::gone : settings.until, change["revision"]};
    }
  }
  if (changes.empty() && !arguments.wants_json()) print("Nothing to do.");
  if (!arguments.no_wait) {
    return wait_for(arguments, settings, std::move(goals), "\"changes\":" + dump(changes) + ",");
  }
  if (arguments.wants_json()) print_json(dump({{"changes", changes}}));
  return Exit::done;
}

Exit wait(const Arguments& arguments) {
  const WaitSettings settings = wait_settings(arguments);
  const reconcile::Goal goal{settings.until, parse_number<Revision>(arguments.revision).value_or(0)};
  Goals goals;
  for (const std::string& name : arguments.names) {
    goals[name] = goal;
    // Among several, one that the token may not see would look gone.
    if (goal.until != Until::gone) continue;
    try {
      call({"GET", path_of({reconcile::topic::current, "values", name})});
    } catch (const Stop& stop) {
      if (code_of(stop) == "forbidden") throw;
    }
  }
  if (!arguments.stack.empty() || arguments.all) {
    for (const Json& entry : get_json(path_of({reconcile::topic::current, "values"}))) {
      const bool is_desired =
          dig(entry, "value", "State") != "Orphaned" && dig(entry, "value", "State") != "Removing";
      const bool is_meant = arguments.all || dig(entry, "value", "Stack") == arguments.stack;
      if (is_meant && (is_desired || goal.until == Until::gone)) goals[text_of(dig(entry, "key"))] = goal;
    }
    if (goals.empty() && goal.until != Until::gone) {
      throw Stop{Exit::failed, "There is no service to wait for."};
    }
  } else if (goals.empty()) {
    throw Stop{Exit::bad_input, "Name services, or give --stack or --all."};
  }
  return wait_for(arguments, settings, std::move(goals), "");
}

}  // namespace af::afctl
