#include <fmt/format.h>

#include <list>

#include "base/text.hpp"
#include "base/units.hpp"
#include "il/topic.hpp"
#include "scenario/steps.hpp"
#include "scenario/variables.hpp"

namespace af::scenario {
namespace {

/// Answers a topic's requests on threads of its own. `Il::serve` would not do: a stand-in waits for other
/// stand-ins, and may be asked again by one that it has asked.
class StandIn {
 public:
  /// Takes one request, on the thread that has them all in order, and gives what works out its reply.
  using Take = std::function<std::function<Reply(Player&)>(const Json& request)>;

  StandIn(const Act& act, bool overlaps, Take take)
      : step_(act.step),
        topic_(act.text()),
        player_(act.player.stand_in_for(topic_)),
        overlaps_(overlaps),
        take_(std::move(take)) {
    Il& il = player_.stage.world.il;
    const auto config =
        il::parse_topic_config(topic_, il.get(il::topics_topic, topic_).value()->value).value();
    if (!config.requests) {
      throw Finding{Verdict::nogo,
                    "The topic " + topic_ + " holds no requests. Create it with requests: true."};
    }
    watch_ = il.follow({{topic_}}, [this](const Result<Update>& update) { queue(update); });
    thread_ = std::jthread([this] { player_.attempt([this] { at_step(step_, [this] { work(); }); }); });
  }

 private:
  void queue(const Result<Update>& update) {
    pending_.change([&](auto& pending) {
      if (!update) return pending.push_back(update.error());
      for (const Event& event : update->events) {
        if (event.kind != Event::Kind::put) continue;
        pending.push_back(event.entry);
        player_.stage.open_requests.change([](std::size_t& open) { ++open; });
      }
    });
  }

  void work() {
    std::list<std::jthread> threads;
    while (true) {
      EntryPtr request;
      pending_.await(player_.stop, for_ever, [&](auto& pending) {
        if (pending.empty()) return false;
        request = pending.front().value();
        pending.pop_front();
        return true;
      });
      auto job = [this, request, player = player_.stand_in_for(topic_),
                  reply_of = take_(player_.stage.value_of(topic_, *request))]() mutable {
        player.attempt([&] { at_step(step_, [&] { answer(*request, reply_of(player)); }); });
        player.stage.open_requests.change([](std::size_t& open) { --open; });
      };
      overlaps_ ? void(threads.emplace_back(std::move(job))) : job();
    }
  }

  void answer(const Entry& request, const Reply& reply) const {
    Transaction transaction;
    transaction.require(topic_, request.key, request.revision);
    reply.refused ? transaction.refuse(topic_, request.key, reply.value)
                  : transaction.erase(topic_, request.key, reply.value);
    // Its sender may have taken it back.
    const auto answered = player_.stage.world.il.commit(std::move(transaction));
    if (!answered && answered.error().code != Code::condition_failed) throw Exception(answered.error());
  }

  const Step& step_;
  std::string topic_;
  Player player_;
  bool overlaps_;
  Take take_;
  Monitor<std::deque<Result<EntryPtr>>> pending_;
  Handle watch_;
  /// It ends with the phase.
  std::jthread thread_;
};

std::string topic_of(const Call& call, const Player& player) {
  return as_text(player.substituted(call.request.parts["request"]));
}

/// Variables that the interaction captures are known to all who play it.
void recall_captures(Player& player) {
  player.stage.dummies.read(
      [&](const Stage::Dummies& dummies) { player.variables.update(dummies.variables); });
}

void make_call(const Call& call, Player& player) {
  recall_captures(player);
  perform({&call.request, 1}, player);
  player.stage.dummies.change([&](Stage::Dummies& dummies) {
    for (const auto& each : dig(call.request.parts, "capture").items()) {
      dummies.variables[each.key()] = dig(player.variables, each.key());
    }
  });
}

/// The next call that a dummy is to get, or the end.
std::size_t next_for_dummies(const Stage::Dummies& dummies, const std::vector<std::string>& topics) {
  std::size_t next = dummies.next;
  while (next < topics.size() && !dummies.topics.contains(lower(topics[next]))) ++next;
  return next;
}

std::vector<std::string> topics_of_calls(const Player& player) {
  std::vector<std::string> topics;
  topics.reserve(player.stage.scenario.interaction.size());
  for (const Call& call : player.stage.scenario.interaction) topics.push_back(topic_of(call, player));
  return topics;
}

Reply play_dummy(const Call& call, const Json& request, Player& player) {
  recall_captures(player);
  at_step(call.request, [&] {
    if (const auto wrong = mismatch(player.substituted(call.request.parts["value"]), &request)) {
      throw finding_of(
          fmt::format("The request {} to the dummy {} differs", to_text(call.number), player.name), *wrong,
          &request);
    }
  });
  for (const Call& inner : player.stage.scenario.interaction) {
    if (std::vector(inner.number.begin(), inner.number.end() - 1) == call.number) make_call(inner, player);
  }
  recall_captures(player);
  const Json& parts = call.request.parts;
  return {parts.contains("reply") ? dump(player.substituted(parts["reply"])) : "",
          player.substituted(dig(parts, "refused")) == true};
}

}  // namespace

void serve(const Act& act) {
  const auto take = [&body = act.step.body, captures = dig(act.parts, "capture")](const Json& request) {
    return [&body, captures, request](Player& player) {
      player.variables["request"] = request;
      player.capture(captures, request);
      perform(body, player);
      return player.reply.value_or(Reply{});
    };
  };
  act.stage().keep_standing(std::make_shared<StandIn>(act, false, take));
}

void start_dummy(const Act& act) {
  Stage& stage = act.stage();
  const std::string topic = act.text();
  const std::vector<std::string> topics = topics_of_calls(act.player);
  if (std::ranges::none_of(topics, std::bind_front(equal_ignoring_case, topic))) {
    throw Finding{Verdict::nogo, "The interaction has no request to " + quote(topic) + "."};
  }
  if (!stage.dummies.change(
          [&](Stage::Dummies& dummies) { return dummies.topics.insert(lower(topic)).second; })) {
    throw Finding{Verdict::nogo, "There is a dummy for " + topic + " already."};
  }
  if (!stage.world.il.get(il::topics_topic, topic)) {
    stage.ledger.write(il::topics_topic, topic, R"({"requests":true})");
  }
  const auto take = [&stage, topic, topics](const Json& request) {
    const std::size_t next = stage.dummies.change(
        [&](Stage::Dummies& dummies) { return (dummies.next = next_for_dummies(dummies, topics) + 1) - 1; });
    const std::vector<Call>& calls = stage.scenario.interaction;
    if (next >= calls.size() || !equal_ignoring_case(topics[next], topic)) {
      throw Finding{Verdict::fail, "The dummy " + topic + " got a request out of order.",
                    next >= calls.size()
                        ? "no more requests"
                        : fmt::format("request {}, to {}", to_text(calls[next].number), topics[next]),
                    fmt::format("{}, to {}", brief(&request), topic)};
    }
    return [&call = calls[next], request](Player& player) { return play_dummy(call, request, player); };
  };
  stage.keep_standing(std::make_shared<StandIn>(act, true, take));
}

void play(const Act& act) {
  bool has_played = false;
  for (const Call& call : act.stage().scenario.interaction) {
    if (call.number.size() > 1 || (act.text() != "all" && act.text() != to_text(call.number))) continue;
    make_call(call, act.player);
    has_played = true;
  }
  if (!has_played) {
    throw Finding{Verdict::nogo,
                  "play takes all, or a top-level number of the interaction, not " + quote(act.text()) + "."};
  }
}

void await_stand_ins(Player& player) {
  // An answer can lead to the next request.
  for (const Instant deadline = right_now() + default_patience;
       player.stage.open_requests.read(std::identity()) > 0; catch_up(player)) {
    if (player.stage.open_requests.await(player.stop, deadline - right_now(),
                                         [](std::size_t open) { return open == 0; }) &&
        right_now() < deadline) {
      continue;
    }
    throw Finding{Verdict::fail, "A stand-in was still at work on a request " +
                                     format_duration(default_patience) + " after the last step."};
  }
}

void await_dummies(Player& player) {
  Stage& stage = player.stage;
  if (stage.dummies.read([](const Stage::Dummies& dummies) { return dummies.topics.empty(); })) return;
  const std::vector<std::string> topics = topics_of_calls(player);
  std::size_t next = 0;
  if (stage.dummies.await(player.stop, default_patience / 5, [&](const Stage::Dummies& dummies) {
        return (next = next_for_dummies(dummies, topics)) >= topics.size();
      })) {
    return;
  }
  const Call& call = stage.scenario.interaction[next];
  throw Finding{
      Verdict::fail,
      fmt::format("The request {} has not reached the dummy {}.", to_text(call.number), topics[next]),
      brief(&call.request.parts["value"]), "nothing", call.request.place};
}

}  // namespace af::scenario
