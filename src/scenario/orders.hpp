#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "scenario/scenario.hpp"

// The orders in which the actors of `interleave` can take their turns.
namespace af::scenario {

/// For each turn, which actor takes it.
using Order = std::vector<std::size_t>;

/// An actor's steps, cut so that each turn has one that interacts, with those after it that do not.
std::vector<std::span<const Step>> turns_of(const Actor& actor);

struct Orders {
  std::vector<Order> chosen;
  /// How many there are; more than were chosen, if that is a sample.
  double possible = 1;
};
/// All orders of actors with so many turns each or, if there are more than `limit`, a sample.
Orders orders_of(const std::vector<std::size_t>& turns, std::size_t limit, std::uint64_t seed);

/// As `--order` takes it: names with commas between.
std::string to_text(const Order& order, const std::vector<Actor>& actors);
Result<Order> parse_order(const std::string& text, const std::vector<Actor>& actors);

}  // namespace af::scenario
