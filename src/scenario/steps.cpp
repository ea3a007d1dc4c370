#include "scenario/steps.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "il/topic.hpp"
#include "scenario/match.hpp"
#include "scenario/variables.hpp"

namespace af::scenario {
namespace {

void create_topic(const Act& act) {
  Json config = Json::object();
  for (const char* name : {"durability", "dataType", "keyField", "requests"}) {
    if (act.parts.contains(name)) config[name] = act.parts[name];
  }
  act.draw(topic_lane(act.text()), "create");
  act.stage().ledger.write(il::topics_topic, act.text(), dump(config));
}

void put(const Act& act) {
  const auto [topic, key] = topic_and_key(act.argument());
  const std::string value = dump(act.parts["value"]);
  act.draw(topic_lane(topic), fmt::format("put {} {:.300}", key, value));
  act.stage().ledger.write(topic, key, value);
}

void erase(const Act& act) {
  const auto [topic, key] = topic_and_key(act.argument());
  if (key.empty()) {
    throw Finding{Verdict::nogo, "delete takes TOPIC/KEY. A topic is deleted as internalTopics/NAME."};
  }
  act.draw(topic_lane(topic), "delete " + key);
  act.stage().ledger.write(topic, key, std::nullopt);
}

Json sum_of(const std::string& name, const Json& value, const Json& amount) {
  if (!value.is_number() || !amount.is_number()) {
    throw Finding{Verdict::nogo,
                  fmt::format("Cannot add {} to {}, which is {}.", brief(&amount), name, brief(&value))};
  }
  std::int64_t whole = 0;
  const bool is_whole =
      value.is_number_integer() && amount.is_number_integer() &&
      !__builtin_add_overflow(value.get<std::int64_t>(), amount.get<std::int64_t>(), &whole);
  return is_whole ? Json(whole) : Json(value.get<double>() + amount.get<double>());
}

void add_to(const Act& act, const Json& amounts) {
  std::vector<std::string> names;
  for (const auto& each : amounts.items()) names.push_back(each.key());
  Json sums;
  act.player.change(names, [&](const std::string& name, Json& value) {
    sums[name] = value = sum_of(name, value, amounts[name]);
  });
  act.player.capture(dig(act.parts, "capture"), sums);
}

void pick(const Act& act) {
  Json picked = Json::object();
  for (const auto& each : act.argument().items()) {
    const Json& choices = each.value();
    const std::int64_t count = choices.is_array() ? std::ssize(choices) : integer_of(choices);
    if (count < 1) {
      throw Finding{Verdict::nogo, "pick takes a list, or a whole number from 1, for " + each.key() + "."};
    }
    const std::size_t place = act.player.random() % static_cast<std::size_t>(count);
    picked[each.key()] = choices.is_array() ? choices[place] : Json(place);
  }
  act.player.set(picked);
}

void carry_out(const Step& step, Player& player) {
  static const std::map<std::string, void (*)(const Act&)> handlers = {
      {"topic", create_topic},
      {"put", put},
      {"delete", erase},
      {"request", make_request},
      {"expect", expect},
      {"never", hold_check},
      {"always", hold_check},
      {"deploy", deploy},
      {"remove", remove_service},
      {"start", start_program},
      {"stop", stop_program},
      {"kill", kill_instance},
      {"set", [](const Act& act) { act.player.set(act.argument()); }},
      {"add", [](const Act& act) { add_to(act, act.argument()); }},
      {"pick", pick},
      {"acquire", acquire},
      {"release",
       [](const Act& act) {
         add_to(act, {{act.text(), 1}});
       }},
      {"barrier", meet},
      {"do", [](const Act& act) { perform(act.step.body, act.player); }},
      {"parallel", run_parallel},
      {"fork", run_copies},
      {"loop", run_loop},
      {"interleave", run_in_order},
      {"serve", serve},
      {"reply",
       [](const Act& act) {
         act.player.reply = {dump(act.argument()), dig(act.parts, "refused") == true};
       }},
      {"dummy", start_dummy},
      {"play", play}};
  if (step.parts.contains("if")) {
    const Json variables = player.all_variables();
    const Json condition = player.substituted(step.parts["if"]);
    for (const auto& each : condition.items()) {
      // This throws for one that only another actor has set.
      if (!each.key().starts_with('$') && !contains(dump(each.value()), "$absent")) {
        player.variable(each.key());
      }
    }
    if (mismatch(condition, &variables)) return perform(step.otherwise, player);
  }
  handlers.at(step.verb)({step, player, resolve(step, player)});
}

/// An error of the IL that says nothing about the system under test.
bool is_obstacle(Code code) {
  return code == Code::unavailable || code == Code::in_doubt || code == Code::unauthenticated ||
         code == Code::forbidden || code == Code::storage_full;
}

}  // namespace

std::string Act::text() const {
  return as_text(argument());
}

void make_request(const Act& act) {
  const std::string topic = act.text();
  const std::string value = dump(act.parts["value"]);
  Il& il = act.stage().world.il;
  act.draw(topic_lane(topic), value);
  const auto reply = il.request(
      topic, value,
      std::chrono::ceil<std::chrono::milliseconds>(duration_in(act.parts, "within", default_patience)), {},
      act.player.stop);
  if (act.player.stop.stop_requested()) throw Ended{};
  // If the IL answers, it is the service that did not.
  if (!reply && reply.error().code == Code::unavailable && il.list(il::topics_topic, {.limit = 0})) {
    throw Finding{Verdict::fail, "No service has answered the request to " + topic + " in time.", "a reply",
                  "none"};
  }
  const Json answer = reply.value().value.empty() ? Json() : json_of(reply->value);
  const Json refused = reply->refused;
  act.draw_answer(topic_lane(topic), (reply->refused ? "refused " : "") + reply->value);
  if (mismatch(act.parts.value("refused", Json(false)), &refused)) {
    throw Finding{Verdict::fail,
                  topic + (reply->refused ? " has refused the request." : " has not refused the request."),
                  reply->refused ? "a reply" : "a refusal", brief(&answer)};
  }
  if (const auto wrong = act.parts.contains("reply") ? mismatch(act.parts["reply"], &answer) : std::nullopt) {
    throw finding_of("The reply from " + topic + " differs", *wrong, &answer);
  }
  act.player.capture(dig(act.parts, "capture"), answer);
}

Finding finding_of(const std::string& what, const Mismatch& wrong, const Json* whole) {
  const bool is_inside = !wrong.pointer.empty();
  return {Verdict::fail, what + (is_inside ? " at " + wrong.pointer : "") + ".", wrong.expected,
          wrong.actual + (is_inside && whole != nullptr ? ", in " + brief(whole) : "")};
}

void at_step(const Step& step, const std::function<void()>& work) {
  Finding finding;
  try {
    return work();
  } catch (Finding& thrown) {
    if (!thrown.place.empty()) throw;
    finding = std::move(thrown);
  } catch (const Exception& failure) {
    finding = {is_obstacle(failure.error.code) ? Verdict::nogo : Verdict::fail, failure.what()};
  } catch (const Error& error) {
    finding = {Verdict::nogo, error.message};
  } catch (const std::exception& error) {
    finding = {Verdict::nogo, error.what()};
  }
  finding.place = step.place;
  if (step.parts.contains("name")) finding.message.insert(0, as_text(step.parts["name"]) + ": ");
  throw Finding(std::move(finding));
}

void perform(std::span<const Step> steps, Player& player) {
  for (const Step& step : steps) {
    if (player.stop.stop_requested()) throw Ended{};
    at_step(step, [&] { carry_out(step, player); });
  }
}

}  // namespace af::scenario
