#include "scenario/reports.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "scenario/timing.hpp"

namespace af::scenario {
namespace {

double seconds_of(const Outcome& outcome) {
  return std::round(in_milliseconds(outcome.took)) / 1000;
}

}  // namespace

std::string headline_of(const Outcome& outcome) {
  const std::string runs = outcome.planned_runs <= 1 ? ""
                           : outcome.verdict() == Verdict::pass
                               ? fmt::format("{} runs, ", outcome.runs)
                               : fmt::format("run {} of {}, ", outcome.runs, outcome.planned_runs);
  return fmt::format("{} {} ({}{:.2f} s)", name_of(outcome.verdict()), outcome.name, runs,
                     seconds_of(outcome));
}

std::vector<std::string> details_of(const Outcome& outcome) {
  const Finding& finding = outcome.finding;
  std::vector<std::string> lines;
  if (outcome.verdict() != Verdict::pass) {
    const std::string actor = finding.actor.empty() || finding.actor == "test" ? "" : finding.actor + ": ";
    lines = split((finding.place.empty() ? "" : finding.place + ": ") + actor + finding.message, '\n');
  }
  for (const auto& [label, text] : {std::pair("expected: ", &finding.expected),
                                    {"actual:   ", &finding.actual},
                                    {"case:     ", &outcome.culprit},
                                    {"replay:   ", &outcome.replay}}) {
    if (!text->empty()) lines.push_back(label + *text);
  }
  lines.insert(lines.end(), outcome.notes.begin(), outcome.notes.end());
  for (const auto& [name, log] : outcome.logs) {
    lines.push_back("last lines of " + name + ":");
    for (const std::string& line : log) lines.push_back("  " + line);
  }
  std::ranges::transform(lines, lines.begin(), printable);
  return lines;
}

Json to_json(const Outcome& outcome) {
  constexpr std::size_t longest_message = 64 << 10;
  return {{"Name", outcome.name},
          {"Kind", "scenario"},
          {"Verdict", name_of(outcome.verdict())},
          {"Time", format_time(outcome.began)},
          {"Seconds", seconds_of(outcome)},
          {"Runs", outcome.runs},
          {"Message", join(details_of(outcome), "\n").substr(0, longest_message)}};
}

std::string escaped(std::string_view text) {
  std::string clean = printable(text);
  // XML has no place for these two, even as references.
  for (const std::string_view unfit : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
    for (std::size_t at = 0; (at = clean.find(unfit, at)) != std::string::npos;) {
      clean.replace(at, unfit.size(), "\xEF\xBF\xBD");
    }
  }
  std::string out;
  for (const char c : clean) {
    contains("<>&\"'", {&c, 1}) ? out += fmt::format("&#{};", static_cast<int>(c)) : out += c;
  }
  return out;
}

std::string junit_report(const std::vector<Outcome>& outcomes) {
  std::string cases;
  double seconds = 0;
  for (const Outcome& outcome : outcomes) {
    std::vector<std::string> lines = details_of(outcome);
    std::ranges::transform(lines, lines.begin(), escaped);
    const char* tag =
        std::array{"system-out", "failure", "error"}.at(static_cast<std::size_t>(outcome.verdict()));
    const std::string message = outcome.verdict() == Verdict::pass
                                    ? ""
                                    : fmt::format(R"( type="{}" message="{}")", name_of(outcome.verdict()),
                                                  escaped(outcome.finding.message));
    cases += fmt::format(
        R"(    <testcase classname="scenarios" name="{}" file="{}" time="{:.3f}"><{}{}>{}</{}></testcase>)"
        "\n",
        escaped(outcome.name), escaped(outcome.file), seconds_of(outcome), tag, message, join(lines, "\n"),
        tag);
    seconds += seconds_of(outcome);
  }
  const std::string counts =
      fmt::format(R"(tests="{}" failures="{}" errors="{}" time="{:.3f}")", outcomes.size(),
                  std::ranges::count(outcomes, Verdict::fail, &Outcome::verdict),
                  std::ranges::count(outcomes, Verdict::nogo, &Outcome::verdict), seconds);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite name=\"afctl test\" "
      "{0}>\n{1}  </testsuite>\n</testsuites>\n",
      counts, cases);
}

}  // namespace af::scenario
