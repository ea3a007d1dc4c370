#include "scenario/scenario.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace af::scenario {

std::string to_text(const std::vector<int>& number) {
  return fmt::to_string(fmt::join(number, "."));
}

const Step* Scenario::interleaving() const {
  const auto found = std::ranges::find(run, "interleave", &Step::verb);
  return found == run.end() ? nullptr : &*found;
}

}  // namespace af::scenario
