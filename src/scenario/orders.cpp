#include "scenario/orders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "base/text.hpp"
#include "scenario/grammar.hpp"

namespace af::scenario {
namespace {

bool interacts(const Step& step) {
  if (step.parts.contains("interacts")) return step.parts["interacts"] == true;
  // What it reads goes into later steps, so it matters when it reads.
  if (find_verb(step.verb)->interacts || (step.verb == "expect" && step.parts.contains("capture"))) {
    return true;
  }
  const auto has_one = [](const Steps& steps) { return std::ranges::any_of(steps, interacts); };
  return has_one(step.body) || has_one(step.otherwise) ||
         std::ranges::any_of(step.actors, has_one, &Actor::steps);
}

}  // namespace

std::vector<std::span<const Step>> turns_of(const Actor& actor) {
  std::vector<std::span<const Step>> turns;
  auto begin = actor.steps.begin();
  bool has_interacted = false;
  for (auto at = begin; at != actor.steps.end(); ++at) {
    if (interacts(*at) && std::exchange(has_interacted, true)) {
      turns.emplace_back(std::exchange(begin, at), at);
    }
  }
  turns.emplace_back(begin, actor.steps.end());
  return turns;
}

Orders orders_of(const std::vector<std::size_t>& turns, std::size_t limit, std::uint64_t seed) {
  Orders orders;
  Order order;
  for (std::size_t actor = 0; actor < turns.size(); ++actor) {
    for (std::size_t turn = 1; turn <= turns[actor]; ++turn) {
      order.push_back(actor);
      orders.possible =
          std::round(orders.possible * static_cast<double>(order.size()) / static_cast<double>(turn));
    }
  }
  if (orders.possible <= static_cast<double>(limit)) {
    for (bool has_more = true; has_more; has_more = std::ranges::next_permutation(order).found) {
      orders.chosen.push_back(order);
    }
    return orders;
  }
  std::mt19937_64 random(seed);
  for (std::set<Order> taken; taken.size() < limit;) {
    std::ranges::shuffle(order, random);
    if (taken.insert(order).second) orders.chosen.push_back(order);
  }
  return orders;
}

std::string to_text(const Order& order, const std::vector<Actor>& actors) {
  std::vector<std::string> names;
  for (const std::size_t actor : order) names.push_back(actors[actor].name);
  return join(names, ",");
}

Result<Order> parse_order(const std::string& text, const std::vector<Actor>& actors) {
  Order order;
  for (const std::string& name : split(text, ',')) {
    order.push_back(std::ranges::find(actors, trim(name), &Actor::name) - actors.begin());
    if (order.back() == actors.size()) {
      return Error{Code::invalid, "--order names " + quote(name) + ", which is no actor of interleave."};
    }
  }
  for (std::size_t actor = 0; actor < actors.size(); ++actor) {
    const auto turns = std::ssize(turns_of(actors[actor]));
    if (std::ranges::count(order, actor) == turns) continue;
    return Error{Code::invalid, fmt::format("--order must name {} {} times, once for each of its turns.",
                                            actors[actor].name, turns)};
  }
  return order;
}

}  // namespace af::scenario
