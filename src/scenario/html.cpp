#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "scenario/reports.hpp"
#include "scenario/timing.hpp"

namespace af::scenario {
namespace {

constexpr const char* page_head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Test report</title><style>
:root { color-scheme: light dark; --faint: #8886; --PASS: #1a7f37; --FAIL: #cf222e; --NOGO: #9a6700 }
@media (prefers-color-scheme: dark) { :root { --PASS: #4ac26b; --FAIL: #ff8182; --NOGO: #d4a72c } }
body { font: 15px/1.5 system-ui, sans-serif; margin: 2rem }
summary { cursor: pointer; font-weight: 600; padding: .5rem 0 }
details { border-top: 1px solid var(--faint) }
pre { background: #8881; padding: .75rem; white-space: pre-wrap; overflow-wrap: anywhere }
div { overflow-x: auto }
.PASS { color: var(--PASS) } .FAIL { color: var(--FAIL) } .NOGO { color: var(--NOGO) }
svg { font: 12px ui-monospace, monospace; fill: currentColor }
path { stroke: currentColor; fill: none } .life { stroke: var(--faint) } .answer { stroke-dasharray: 4 3 }
.lane { font-weight: 700; text-anchor: middle } .time { text-anchor: end; opacity: .6 }
</style></head><body>
)";

constexpr int margin = 150;
constexpr int lane_width = 170;
constexpr int row_height = 30;
constexpr int letter_width = 7;

std::string cut_to(const std::string& text, std::size_t most) {
  if (text.size() <= most) return text;
  while (most > 0 && (static_cast<unsigned char>(text[most]) & 0xC0) == 0x80) --most;
  return text.substr(0, most) + "…";
}

std::string row_of(const Arrow& arrow, int from, int to, int y, int width) {
  const int left = std::min(from, to) + 8;
  std::string drawn;
  if (from != to) {
    const int back = from < to ? -7 : 7;
    drawn = fmt::format(R"(<path class="{}" d="M{} {}H{}"/><path d="M{} {}l{} 4 {} 4"/>)",
                        arrow.kind == Arrow::Kind::answer ? "answer" : "", from, y, to, to + back, y - 4,
                        -back, back);
  }
  return fmt::format(
      R"(<g class="{}"><title>{}</title><text class="time" x="70" y="{}">{:.1f} ms</text>{}<text x="{}" y="{}">{}</text></g>)"
      "\n",
      arrow.kind == Arrow::Kind::failure ? "FAIL" : "", escaped(arrow.label), y, in_milliseconds(arrow.time),
      drawn, left, y - 6, escaped(cut_to(arrow.label, std::min(90, (width - left) / letter_width - 2))));
}

bool is_same_lane(const Lane& a, const Lane& b) {
  return a.kind == b.kind && (a.kind == "topic" ? equal_ignoring_case(a.name, b.name) : a.name == b.name);
}

/// With its kind, if another lane has the name too.
std::string heading_of(const Lane& lane, const std::vector<Lane>& lanes) {
  const bool is_shared = std::ranges::any_of(lanes, [&](const Lane& other) {
    return other.kind != lane.kind && equal_ignoring_case(other.name, lane.name);
  });
  return is_shared ? lane.kind + " " + lane.name : lane.name;
}

std::string diagram_of(const std::vector<Arrow>& arrows) {
  std::vector<Lane> lanes = {{"actor", "test"}};
  const auto x_of = [&](const Lane& wanted) {
    auto lane = std::ranges::find_if(lanes, std::bind_front(is_same_lane, wanted));
    if (lane == lanes.end()) lane = lanes.insert(lane, wanted);
    return margin + lane_width * static_cast<int>(lane - lanes.begin());
  };
  std::vector<std::pair<int, int>> ends;
  for (const Arrow& arrow : arrows) {
    const int from = x_of(arrow.from);
    ends.emplace_back(from, x_of(arrow.to));
  }
  const int width = x_of(lanes.back()) + 2 * lane_width;
  const int height = row_height * static_cast<int>(arrows.size() + 2);
  std::string svg = fmt::format(
      R"(<div><svg role="img" aria-label="Sequence diagram" width="{}" height="{}">)", width, height);
  for (const Lane& lane : lanes) {
    svg += fmt::format(R"(<text class="lane" x="{0}" y="16">{1}</text><path class="life" d="M{0} 24V{2}"/>)",
                       x_of(lane), escaped(cut_to(heading_of(lane, lanes), lane_width / letter_width - 2)),
                       height);
  }
  for (std::size_t i = 0; i < arrows.size(); ++i) {
    svg += row_of(arrows[i], ends[i].first, ends[i].second, row_height * static_cast<int>(i + 2), width);
  }
  return svg + "</svg></div>";
}

}  // namespace

std::string html_report(const std::vector<Outcome>& outcomes) {
  std::string page =
      fmt::format("{}<h1>{} of {} scenarios passed</h1>\n", page_head,
                  std::ranges::count(outcomes, Verdict::pass, &Outcome::verdict), outcomes.size());
  for (const Outcome& outcome : outcomes) {
    const bool is_open = outcome.verdict() != Verdict::pass || outcomes.size() == 1;
    page += fmt::format(R"(<details{}><summary class="{}">{}</summary><p>{}</p>)", is_open ? " open" : "",
                        name_of(outcome.verdict()), escaped(headline_of(outcome)), escaped(outcome.file));
    std::vector<std::string> lines = details_of(outcome);
    std::ranges::transform(lines, lines.begin(), escaped);
    if (!lines.empty()) page += "<pre>" + join(lines, "\n") + "</pre>";
    if (outcome.arrows_left_out > 0) {
      page += fmt::format("<p>The first {} steps are left out.</p>", outcome.arrows_left_out);
    }
    if (!outcome.arrows.empty()) page += diagram_of(outcome.arrows);
    page += "</details>\n";
  }
  return page + "</body></html>\n";
}

}  // namespace af::scenario
