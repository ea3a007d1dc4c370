#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "operations/operations.hpp"
#include "operations/report.hpp"
#include "reconcile/target.hpp"
#include "reconcile/topics.hpp"

namespace af::operations {
namespace {

using gateway::ExchangePtr;
using reconcile::Outcome;
using reconcile::Wait;

int http_status(Outcome outcome) {
  return outcome == Outcome::reached        ? 200
         : outcome == Outcome::open         ? 408
         : outcome == Outcome::unknown_name ? 404
                                            : 409;
}

/// Answers as soon as the wait is over, or at the time-out, when its outcome is still open.
void await(Loop& loop, const ExchangePtr& exchange, std::map<std::string, reconcile::Goal> goals,
           Duration timeout, std::function<gateway::Response(const Wait&)> answer) {
  const WatchRequest watched{{reconcile::topic::current}, goals.size() == 1 ? goals.begin()->first : ""};
  const auto wait = std::make_shared<Wait>(std::move(goals));
  const auto finish = [exchange, wait, answer = std::move(answer)] { exchange->reply(answer(*wait)); };
  exchange->hold(loop.after(timeout, finish));
  exchange->hold(exchange->client->watch(watched, [exchange, wait, finish](const Result<Update>& update) {
    if (!update) return exchange->reply(gateway::problem(update.error()));
    for (const Event& event : update->events) {
      if (wait->concerns(event.entry->key)) wait->note(event.entry->key, event.entry->value);
    }
    if (wait->outcome() != Outcome::open) finish();
  }));
}

void wait_for_state(Loop& loop, const ExchangePtr& exchange) {
  const std::string& name = exchange->arguments[0];
  const Patience patience = patience_of(*exchange, std::chrono::seconds(30));
  const reconcile::Goal goal{gateway::need(reconcile::parse_until(exchange->parameter("wait"))),
                             exchange->number("revision", 0)};
  await(loop, exchange, {{name, goal}}, patience.timeout, [name](const Wait& wait) -> gateway::Response {
    if (wait.status(name)) return {http_status(wait.outcome()), to_text(*wait.status(name))};
    if (wait.outcome() == Outcome::reached) return gateway::json_response({{"Name", name}, {"Gone", true}});
    return gateway::problem({Code::not_found, "There is no service " + quote(name) + ".", "", name});
  });
}

gateway::Response ending_of(const Wait& wait, const std::string& changes) {
  const std::string members = fmt::format(R"("changes":{},"states":{})", changes, wait.states_text());
  const Outcome outcome = wait.outcome();
  if (outcome == Outcome::reached) return {.body = "{" + members + "}"};
  constexpr std::size_t most_described = 10;
  std::vector<std::string> lines;
  for (const std::string& name : wait.culprits()) {
    if (lines.size() < most_described) lines.push_back(wait.describe(name));
  }
  const char* word = outcome == Outcome::open     ? "timeout"
                     : outcome == Outcome::failed ? "failed"
                                                  : "superseded";
  return gateway::problem(outcome == Outcome::open ? 408 : 409, word, {Code::conflict, join(lines, "\n")},
                          "," + members);
}

/// None while it is still to be made. One that has been deleted meanwhile holds nothing up.
std::optional<reconcile::ObjectState> state_of(const Context& context, const Change& object) {
  const auto& declared = context.catalog.declared(object.kind);
  if (!declared.contains(object.name)) return reconcile::ObjectState{};
  const std::string& version = declared.at(object.name).version;
  // This node's own sight of the swarm, if it has any, may be ahead of the leader's word.
  if (reconcile::find_version(context.view_of(object.name).swarm, context.catalog,
                              {object.kind, object.name, version}) != nullptr) {
    return reconcile::ObjectState{version};
  }
  const auto& states = context.catalog.object_states();
  const auto state = states.find(reconcile::ObjectVersion{object.kind, object.name}.key());
  if (state == states.end() || state->second.version != version) return std::nullopt;
  return state->second;
}

/// The wait for networks and configs. It polls, as the catalog and the snapshot tell only the reconciler.
struct ObjectWait {
  const Context& context;
  gateway::Exchange& exchange;
  std::vector<Change> missing;
  std::string changes;
  Instant deadline;
  std::function<void()> then;
  Handle timer;

  void look() {
    std::erase_if(missing, [&](const Change& object) {
      const auto state = state_of(context, object);
      return state && state->refusal.empty();
    });
    // Each of these may end the exchange, and this with it.
    if (missing.empty()) return std::exchange(then, {})();
    for (const Change& object : missing) {
      if (const auto state = state_of(context, object)) {
        return give_up(409, "failed", object, "cannot be created. " + state->refusal);
      }
    }
    if (context.loop.instant() >= deadline) {
      return give_up(408, "timeout", missing[0], "has not been created yet.");
    }
    timer = context.loop.after(std::chrono::milliseconds(20), [this] { look(); });
  }

  void give_up(int status, std::string_view word, const Change& object, const std::string& why) const {
    const std::string message = fmt::format("The {} {} {}", lower(name_of(object.kind)), object.name, why);
    exchange.reply(gateway::problem(status, word, {Code::conflict, message, "", object.name},
                                    ",\"changes\":" + changes + ",\"states\":[]"));
  }
};

}  // namespace

Patience patience_of(const gateway::Exchange& exchange, Duration default_timeout) {
  const std::string& timeout = exchange.parameter("timeout");
  const auto duration = timeout.empty() ? default_timeout : parse_duration(timeout);
  if (!duration) {
    throw Error{Code::invalid, "The timeout is a duration such as 30s or 5m, not " + quote(timeout) + "."};
  }
  Patience patience{.timeout = *duration};
  if (!timeout.empty() && !exchange.query.contains("wait")) {
    throw Error{Code::invalid, "A timeout needs wait."};
  }
  patience.for_objects = exchange.query.contains("wait");
  // Before the write, which a refusal of the wait could not take back.
  if (patience.for_objects) exchange.caller->need_read(reconcile::topic::current);
  if (patience.for_objects && exchange.parameter("wait") != "objects") {
    patience.until = gateway::need(reconcile::parse_until(exchange.parameter("wait")));
  }
  return patience;
}

void report(const Context& context, const ExchangePtr& exchange, const Patience& patience,
            const std::vector<Change>& changes) {
  std::vector<std::string> texts;
  std::map<std::string, reconcile::Goal> goals;
  std::vector<Change> objects;
  for (const Change& change : changes) {
    const bool is_made_later = change.kind == spec::Kind::network || change.kind == spec::Kind::config;
    if (patience.for_objects && is_made_later && change.action != "removed") objects.push_back(change);
    texts.push_back(fmt::format(R"({{"kind":"{}","name":{},"action":"{}","revision":{}{}}})",
                                name_of(change.kind), json_string(change.name), change.action,
                                change.revision,
                                change.note.empty() ? "" : ",\"note\":" + json_string(change.note)));
    if (!patience.until || change.kind != spec::Kind::service) continue;
    goals[change.name] = {change.action == "removed" ? reconcile::Until::gone : *patience.until,
                          change.revision};
  }
  const std::string listed = "[" + join(texts, ",") + "]";
  const Instant deadline = context.loop.instant() + std::min<Duration>(patience.timeout, for_ever);
  const auto then = [&loop = context.loop, exchange, goals = std::move(goals), listed, deadline,
                     waits = patience.until.has_value()] {
    if (!waits) return exchange->reply({.body = "{\"changes\":" + listed + "}"});
    await(loop, exchange, goals, deadline - loop.instant(),
          [listed](const Wait& wait) { return ending_of(wait, listed); });
  };
  const auto waiting = std::make_shared<ObjectWait>(
      ObjectWait{context, *exchange, std::move(objects), listed, deadline, then});
  exchange->hold(waiting);
  waiting->look();
}

void add_wait_routes(gateway::Router& router, const Context& context) {
  for (const std::string topic : {reconcile::topic::current, reconcile::topic::current_alias}) {
    router.add({"GET",
                "/" + topic + "/values/*",
                {"wait", "timeout", "revision"},
                std::bind_front(wait_for_state, std::ref(context.loop)),
                "wait"});
  }
}

}  // namespace af::operations
