#pragma once

#include "scenario/outcome.hpp"

// Pure renderings of outcomes. Whatever came from users or services stays text in each.
namespace af::scenario {

/// Such as `PASS shop (6 runs, 0.12 s)`.
std::string headline_of(const Outcome& outcome);
/// All else that there is to say, a line each.
std::vector<std::string> details_of(const Outcome& outcome);
/// As `AFTestResults` holds it.
Json to_json(const Outcome& outcome);

std::string junit_report(const std::vector<Outcome>& outcomes);
/// One file that loads nothing and has no script.
std::string html_report(const std::vector<Outcome>& outcomes);

/// For HTML and XML, in text and in attributes.
std::string escaped(std::string_view text);

}  // namespace af::scenario
