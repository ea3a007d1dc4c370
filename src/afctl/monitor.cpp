#include "scenario/monitor.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "afctl/api.hpp"
#include "afctl/commands.hpp"
#include "afctl/output.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "il/topic.hpp"

namespace af::afctl {
namespace {

using scenario::in_milliseconds;
using scenario::Samples;

struct Traffic {
  std::size_t bytes = 0;
  /// One for each change.
  Samples delays;
  Samples replies;
};

struct Observed {
  std::map<std::string, Traffic> topics;
  /// When each open request was seen, by topic and key.
  std::map<std::string, std::unordered_map<std::string, Instant>> requests;
  std::optional<Error> failure;

  void note(const Event& event, Instant arrival, Time now) {
    const Entry& entry = *event.entry;
    if (event.topic == il::topics_topic) note_topic(event);
    Traffic& traffic = topics[event.topic];
    traffic.bytes += entry.value.size();
    traffic.delays.add(std::max(now, entry.time) - entry.time);
    const auto open = requests.find(event.topic);
    if (open == requests.end()) return;
    if (event.kind == Event::Kind::put) {
      open->second[entry.key] = arrival;
    } else if (const auto asked = open->second.extract(entry.key)) {
      traffic.replies.add(arrival - asked.mapped());
    }
  }

  void note_topic(const Event& event) {
    const bool holds_requests = dig(json_of(event.entry->value), "requests") == true;
    holds_requests ? void(requests[event.entry->key]) : void(requests.erase(event.entry->key));
  }
};

Json percentiles_of(Samples& samples) {
  if (samples.count() == 0) return nullptr;
  const auto at = [&](double percent) {
    return std::round(in_milliseconds(samples.percentile(percent)) * 100) / 100;
  };
  return {{"P50", at(50)}, {"P99", at(99)}};
}

Json figures_of(std::map<std::string, Traffic>& topics, Duration period) {
  const auto a_second = [&](std::size_t count) {
    return std::round(1e4 * static_cast<double>(count) / in_milliseconds(period)) / 10;
  };
  Json rows = Json::array();
  for (auto& [name, traffic] : topics) {
    rows.push_back({{"Topic", name},
                    {"Changes", traffic.delays.count()},
                    {"ChangesPerSecond", a_second(traffic.delays.count())},
                    {"BytesPerSecond", a_second(traffic.bytes)},
                    {"DelayMilliseconds", percentiles_of(traffic.delays)},
                    {"Replies", traffic.replies.count()},
                    {"ReplyMilliseconds", percentiles_of(traffic.replies)}});
  }
  return rows;
}

std::vector<std::string> lines_of(const Json& rows) {
  Table table = {{"TOPIC", "CHANGES/S", "KB/S", "DELAY P50", "P99", "REPLIES", "REPLY P50", "P99"}};
  const auto time = [](const Json& value, int digits) {
    return value.is_null() ? "-" : fmt::format("{:.{}f} ms", value.get<double>(), digits);
  };
  for (const Json& row : rows) {
    table.push_back({text_of(row["Topic"]), dump(row["ChangesPerSecond"]),
                     fmt::format("{:.1f}", row["BytesPerSecond"].get<double>() / 1000),
                     time(dig(row, "DelayMilliseconds", "P50"), 0),
                     time(dig(row, "DelayMilliseconds", "P99"), 0), dump(row["Replies"]),
                     time(dig(row, "ReplyMilliseconds", "P50"), 2),
                     time(dig(row, "ReplyMilliseconds", "P99"), 2)});
  }
  return table_lines(table);
}

}  // namespace

Exit monitor(const Arguments& arguments) {
  const auto interval = parse_duration(arguments.interval);
  if (!interval || *interval < std::chrono::milliseconds(10) || *interval > std::chrono::hours(24)) {
    throw Stop{Exit::bad_input, "--interval is a duration from 10ms to 24h."};
  }
  const std::vector<std::string> patterns =
      arguments.names.empty() ? std::vector<std::string>{"*"} : arguments.names;
  get_json("/_/whoami");
  for (const std::string& topic : patterns) {
    if (!contains(topic, "*")) get_json(path_of({topic, "keys"}, {{"limit", "0"}}));
  }
  Il il(library_options(std::chrono::seconds(5)));
  scenario::Monitor<Observed> observed;
  const Handle kinds = il.follow({{il::topics_topic}}, [&](const Result<Update>& update) {
    for (const Event& event : update ? update->events : std::vector<Event>{}) {
      observed.change([&](Observed& all) { all.note_topic(event); });
    }
  });
  const auto take = [&](const Result<Update>& update) {
    observed.change([&, arrival = scenario::right_now(), now = scenario::time_of_day()](Observed& all) {
      if (!update) return void(all.failure = update.error());
      for (const Event& event : update->events) all.note(event, arrival, now);
    });
  };
  const auto watch_from_now = [&] {
    const auto listing = il.list(il::topics_topic, {.limit = 0});
    if (!listing) throw Stop{Exit::unreachable, listing.error().message};
    return il.watch({patterns, "", listing->cursor}, take);
  };
  Handle watch = watch_from_now();
  LiveBlock block;
  Instant began = scenario::right_now();
  for (std::uint64_t left = parse_number<std::uint64_t>(arguments.count).value_or(UINT64_MAX);
       left > 0 && std::fflush(stdout) == 0; --left) {
    scenario::pause_for({}, began + *interval - scenario::right_now());
    if (const auto failure = observed.change([](Observed& all) { return std::exchange(all.failure, {}); })) {
      if (failure->code != Code::list_again) throw Stop{Exit::failed, failure->message};
      print_note("warning: some changes were not counted");
      watch = watch_from_now();
    }
    // Silence must not look like an idle IL.
    if (const auto reached = il.list(il::topics_topic, {.limit = 0}); !reached) {
      throw Stop{Exit::unreachable, reached.error().message};
    }
    auto topics = observed.change([](Observed& all) {
      auto taken = std::exchange(all.topics, {});
      for (const auto& [name, traffic] : taken) {
        if (taken.size() <= 40) all.topics[name];
      }
      return taken;
    });
    const Instant now = scenario::right_now();
    const Json rows = figures_of(topics, now - std::exchange(began, now));
    if (arguments.wants_json()) {
      print_json(dump({{"Time", format_time(scenario::time_of_day())}, {"Topics", rows}}));
    } else if (LiveBlock::is_possible()) {
      block.draw(lines_of(rows));
    } else {
      for (const std::string& line : lines_of(rows)) print(line);
    }
  }
  return Exit::done;
}

}  // namespace af::afctl
