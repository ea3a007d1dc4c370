#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "il/topic.hpp"
#include "reconcile/goal.hpp"
#include "scenario/steps.hpp"
#include "scenario/subjects.hpp"
#include "scenario/variables.hpp"

namespace af::scenario {
namespace {

/// For the first sight of a subject, which a short `within` does not cut off.
constexpr Duration first_patience = std::chrono::seconds(30);

/// What a check without a value asks for.
Json matcher_for(const Subject& subject, const Json& parts) {
  if (parts.contains("value")) {
    const Json& value = parts["value"];
    return subject.kind == "log" && value.is_primitive() ? Json{{"$contains", as_text(value)}} : value;
  }
  const bool is_absent = dig(parts, "absent") == true;
  if (subject.kind == "topic") return {{"$count", is_absent ? Json(0) : Json{{"$min", 1}}}};
  if (subject.kind == "process") return {{"running", !is_absent}};
  if (is_absent || (subject.kind != "http" && subject.kind != "service")) return {{"$absent", is_absent}};
  if (subject.kind == "http") return {{"status", {{"$min", 200}, {"$max", 299}}}};
  return {{"State", {{"$oneOf", {"Running", "Completed", "Stopped"}}}}};
}

/// Otherwise a misspelt name would pass every check that nothing is there. It also gives a topic's own
/// spelling, which a key of `internalTopics` needs.
Subject checked(Subject subject, Stage& stage, bool passes_on_nothing) {
  if (subject.is_in_topic() && contains(subject.name, "*")) {
    throw Finding{Verdict::nogo, "A check takes one topic, not a pattern."};
  }
  if (subject.is_in_topic() && passes_on_nothing) {
    if (const auto found = stage.world.il.list(subject.name, {.limit = 0}); !found) {
      throw Finding{Verdict::nogo, found.error().message};
    }
  }
  if (subject.kind == "key" && equal_ignoring_case(subject.name, il::topics_topic)) {
    if (const auto listed = stage.world.il.get(subject.name, subject.key)) subject.key = (*listed)->key;
  }
  return subject;
}

bool passes_on_nothing(const Subject& subject, const Json& matcher) {
  const Json no_keys = Json::object();
  return !mismatch(matcher, subject.kind == "topic" ? &no_keys : nullptr);
}

struct Sight {
  bool has_seen = false;
  bool is_over = false;
  /// What ended the wait, or else the last that was wrong.
  Json value;
  std::optional<Finding> finding;
};

/// `judge` gives nothing once the value is right, and throws if it never will be.
Json await_value(const Subject& subject, Player& player, Duration patience,
                 const std::function<std::optional<Finding>(const Json*)>& judge) {
  Monitor<Sight> sight;
  const Instant began = right_now();
  const Handle watch = observe(subject, player, [&](const Result<const Json*>& seen) {
    sight.change([&](Sight& now) {
      if (now.is_over) return;
      now.has_seen = now.is_over = true;
      try {
        now.finding = seen ? judge(*seen) : throw Finding{Verdict::nogo, seen.error().message};
        now.is_over = !now.finding;
        if (now.is_over && *seen != nullptr) now.value = **seen;
      } catch (const Finding& final) {
        now.finding = final;
      } catch (const Error& error) {
        now.finding = {Verdict::nogo, error.message};
      }
    });
  });
  if (subject.kind != "log" && !sight.await(player.stop, first_patience, std::mem_fn(&Sight::has_seen))) {
    throw Finding{Verdict::nogo, "Cannot look at " + subject.text() + "."};
  }
  sight.await(player.stop, patience - (right_now() - began), std::mem_fn(&Sight::is_over));
  Sight last = sight.read([](const Sight& now) { return now; });
  if (last.is_over && !last.finding) return std::move(last.value);
  // Silence shows nothing if it is the IL that has gone.
  if (!last.is_over) {
    player.stage.world.il.list(subject.is_in_topic() ? subject.name : il::topics_topic, {.limit = 0}).value();
  }
  Finding finding = last.finding.value_or(Finding{Verdict::fail, subject.text() + " has no line."});
  if (!last.is_over) finding.message += " Waited " + format_duration(patience) + ".";
  throw Finding(std::move(finding));
}

Lane lane_of(const Subject& subject, const Stage& stage) {
  if (subject.is_in_topic()) return topic_lane(subject.name);
  if (subject.kind == "log" || subject.kind == "process") return stage.program_or_service(subject.name);
  return {subject.kind, subject.kind == "variable" ? "variables" : subject.name};
}

}  // namespace

void expect(const Act& act) {
  const Subject written(act.argument());
  const Json matcher = matcher_for(written, act.parts);
  const Subject subject = checked(written, act.stage(), passes_on_nothing(written, matcher));
  const Json value = await_value(
      subject, act.player,
      duration_in(act.parts, "within", subject.kind == "service" ? swarm_patience : default_patience),
      [&](const Json* seen) -> std::optional<Finding> {
        const auto wrong = mismatch(matcher, seen);
        if (!wrong) return std::nullopt;
        const char* what = subject.kind == "log" ? " has no such line, and its last differs" : " differs";
        return finding_of(subject.text() + what, *wrong, subject.kind == "topic" ? nullptr : seen);
      });
  act.draw_answer(lane_of(subject, act.stage()),
                  fmt::format("{} is {}", subject.key.empty() ? subject.kind : subject.key, brief(&matcher)));
  act.player.capture(dig(act.parts, "capture"), value);
}

void hold_check(const Act& act) {
  const Subject subject = checked(Subject(act.argument()), act.stage(), true);
  const auto seen_once = std::make_shared<Monitor<bool>>();
  const auto judge = [subject, matcher = matcher_for(subject, act.parts),
                      forbids = act.step.verb == "never"](const Json* seen) {
    const auto wrong = mismatch(matcher, seen);
    if (forbids && !wrong) {
      throw Finding{Verdict::fail, subject.text() + " has become what it never should.",
                    "never " + brief(&matcher), brief(seen)};
    }
    if (!forbids && wrong) {
      throw finding_of(subject.text() + " has stopped matching", *wrong,
                       subject.kind == "topic" ? nullptr : seen);
    }
  };
  Handle watch = observe(
      subject, act.player,
      [judge, seen_once, &step = act.step, player = Player(act.player)](const Result<const Json*>& seen) {
        player.attempt([&] {
          at_step(step, [&] { judge(seen ? *seen : throw Finding{Verdict::nogo, seen.error().message}); });
        });
        seen_once->change([](bool& has_seen) { has_seen = true; });
      },
      act.player.stop);
  if (subject.kind != "log" && !seen_once->await(act.player.stop, first_patience, std::identity())) {
    throw Finding{Verdict::nogo, "Cannot look at " + subject.text() + "."};
  }
  act.draw(lane_of(subject, act.stage()),
           fmt::format("{} {} {}", act.step.verb, subject.key, dump(matcher_for(subject, act.parts))));
  if (!act.parts.contains("for")) return act.stage().keep_check(std::move(watch));
  if (pause_for(act.player.stop, duration_in(act.parts, "for", {}))) catch_up(act.player);
}

void catch_up(Player& player) {
  const auto answer = std::make_shared<Monitor<std::optional<Result<Listing>>>>();
  // Its callback comes after those of all earlier changes.
  player.stage.world.il.list(il::topics_topic, {.limit = 0}, [answer](Result<Listing> listing) {
    answer->change([&](auto& place) { place = std::move(listing); });
  });
  answer->await(player.stop, for_ever, [](const auto& place) { return place && (place->value(), true); });
}

void await_service(Player& player, const std::string& name, const std::string& until, Revision revision,
                   Duration patience) {
  await_value(
      Subject(Json{{"service", name}}), player, patience, [&](const Json* seen) -> std::optional<Finding> {
        const std::optional<reconcile::Status> status =
            seen != nullptr ? std::optional(reconcile::parse_status(dump(*seen))) : std::nullopt;
        const reconcile::Outcome outcome = outcome_of({*reconcile::parse_until(until), revision}, status);
        if (outcome == reconcile::Outcome::reached) return std::nullopt;
        Finding finding{Verdict::fail, fmt::format("The service {} is not {}.", name, until), until,
                        status ? summary_of(*status) + ". " + status->message : "gone"};
        if (outcome != reconcile::Outcome::open) throw Finding(finding);
        return finding;
      });
}

}  // namespace af::scenario
