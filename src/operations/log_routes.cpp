#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "base/text.hpp"
#include "base/units.hpp"
#include "gateway/topic_routes.hpp"
#include "operations/operations.hpp"
#include "reconcile/topics.hpp"

namespace af::operations {
namespace {

/// Whoever writes a spec under the name of another's service does not thereby get its logs.
bool is_managed(const Context& context, const std::string& name, const swarm::Service* live) {
  return live == nullptr || live->id == context.catalog.dossier(name).record.service_id;
}

using namespace std::chrono_literals;

constexpr std::size_t most_log_bytes = std::size_t{64} << 20;
constexpr std::size_t most_logs_at_once = 64;
/// Swarm takes 14 s to notice a lost node. Until then its logs just do not come.
constexpr Duration log_silence = 3s;
constexpr Duration log_tick = 200ms;

/// The logs of some services as JSON lines: first what is there, merged by time, and then what comes.
class LogStream {
 public:
  LogStream(const Context& context, gateway::Exchange& exchange, std::vector<std::string> services,
            swarm::LogQuery query)
      : context_(context),
        swarm_(context.swarm()),
        exchange_(exchange),
        services_(std::move(services)),
        query_(query) {
    discover();
    tick();
  }

  bool pull(std::string& out) {
    if (!merged_) return true;
    for (; !lines_.empty() && out.size() < gateway::part_bytes; lines_.pop_front()) {
      bytes_ -= lines_.front().text.size();
      out += lines_.front().text;
    }
    return query_.follow || !lines_.empty();
  }

 private:
  struct Line {
    Duration time;
    std::string text;
  };
  struct Reader {
    std::string service;
    swarm::Task task;
    /// The members that all its lines have.
    std::string origin;
    /// Of the last line taken.
    Duration position{};
    Handle stream;
    bool following = false;
    /// All that it had logged when last asked has been taken; or all that it ever will.
    bool caught_up = false;
    bool finished = false;
    Instant heard;
  };

  void discover() {
    std::set<std::string> listed;
    for (const std::string& name : services_) {
      const swarm::Service* service = swarm_.service(name);
      if (!exchange_.caller->principal.is_admin() && !is_managed(context_, name, service)) continue;
      for (const swarm::Task& task : swarm_.tasks_of(service != nullptr ? service->id : "")) {
        if (!task.has_container || task.state < swarm::TaskState::starting) continue;
        listed.insert(task.id);
        Reader& reader = readers_[task.id];
        reader.service = name;
        reader.task = task;
        reader.origin = fmt::format(R"("Service":{},"Instance":{},"Slot":{},"Node":{})", json_string(name),
                                    json_string(task.id), task.slot, json_string(swarm_.hostname_of(task)));
      }
    }
    std::erase_if(readers_, [&](const auto& each) { return !listed.contains(each.first); });
  }

  void add(Duration time, std::string text) {
    bytes_ += text.size();
    lines_.push_back({time, std::move(text)});
    if (merged_) exchange_.wake();
    if (bytes_ <= most_log_bytes) return;
    if (!merged_) sort_lines();
    for (; bytes_ > most_log_bytes / 2; lines_.pop_front()) bytes_ -= lines_.front().text.size();
    const std::string warning =
        "{\"Warning\":\"Older lines were left out: too many were waiting to be sent.\"}\n";
    bytes_ += warning.size();
    lines_.push_front({{}, warning});
  }

  void take(Reader& reader, const std::vector<swarm::LogLine>& lines) {
    reader.heard = context_.loop.instant();
    for (const swarm::LogLine& line : lines) {
      reader.position = std::max(reader.position, line.time);
      add(line.time, fmt::format("{{\"Time\":\"{}\",{},\"Stream\":\"{}\",\"Text\":{}}}\n",
                                 format_time(Time(std::chrono::floor<Time::duration>(line.time))),
                                 reader.origin, line.is_error ? "stderr" : "stdout", json_string(line.text)));
    }
  }

  void give_up_on(Reader& reader, const std::string& why) {
    reader.stream = nullptr;
    if (std::exchange(reader.caught_up, true) && !reader.following) return;
    reader.following = false;
    const std::string warning = fmt::format("No log of {} from {}: {}.", reader.service,
                                            printable(swarm_.hostname_of(reader.task)), why);
    warnings_.insert("{\"Warning\":" + json_string(warning) + "}\n");
  }

  void read(Reader& reader) {
    swarm::LogQuery query{.follow = merged_ && !reader.task.has_ended(),
                          .since = std::max(query_.since, reader.position + 1ns)};
    // The tail is of what was there at the start.
    if (!merged_ || (reader.caught_up && reader.position == Duration{} && query_.tail == 0)) {
      query.tail = query_.tail;
    }
    if (query.since == 1ns) query.since = {};
    reader.following = query.follow;
    reader.heard = context_.loop.instant();
    const auto on_end = [this, &reader, had_ended = reader.task.has_ended()](
                            const Result<std::monostate, swarm::Fault>& ended) {
      if (!ended) give_up_on(reader, ended.error().message);
      reader.stream = nullptr;
      reader.caught_up = true;
      reader.finished = had_ended;
      if (!merged_) step();
    };
    reader.stream = context_.engine->read_log(
        reader.task, query, [this, &reader](const auto& lines) { take(reader, lines); }, on_end);
  }

  void sort_lines() { std::ranges::stable_sort(lines_, {}, &Line::time); }

  void step() {
    auto open = static_cast<std::size_t>(
        std::ranges::count_if(readers_, [](const auto& each) { return each.second.stream != nullptr; }));
    for (auto& [id, reader] : readers_) {
      const bool is_silent = reader.stream && context_.loop.instant() - reader.heard > log_silence;
      if (!swarm_.is_in_touch(reader.task) || (is_silent && !reader.following)) {
        give_up_on(reader, "the node does not answer");
        reader.finished = reader.task.has_ended();
        continue;
      }
      // The engine keeps the stream of an ended task open. One last read gets whatever is left.
      if (is_silent && reader.task.has_ended()) reader.stream = nullptr;
      if (!reader.stream && !reader.finished &&
          (merged_ || (!reader.caught_up && open++ < most_logs_at_once))) {
        read(reader);
      }
    }
    if (!merged_ && std::ranges::all_of(readers_, [](const auto& each) { return each.second.caught_up; })) {
      sort_lines();
      for (; query_.tail && lines_.size() > *query_.tail; lines_.pop_front()) {
        bytes_ -= lines_.front().text.size();
      }
      merged_ = true;
      exchange_.wake();
    }
    for (const std::string& warning : warnings_) {
      if (merged_ && warned_.insert(warning).second) add({}, warning);
    }
  }

  void tick() {
    if (merged_) discover();
    step();
    timer_ = merged_ && !query_.follow ? nullptr : context_.loop.after(log_tick, [this] {
      if (!merged_ || query_.follow) tick();
    });
  }

  const Context& context_;
  const swarm::Snapshot& swarm_;
  gateway::Exchange& exchange_;
  std::vector<std::string> services_;
  swarm::LogQuery query_;
  std::map<std::string, Reader> readers_;
  std::deque<Line> lines_;
  std::size_t bytes_ = 0;
  /// What was there at the start has been read and sorted.
  bool merged_ = false;
  std::set<std::string> warnings_;
  std::set<std::string> warned_;
  Handle timer_;
};

void stream_logs(const Context& context, const gateway::ExchangePtr& exchange) {
  std::vector<std::string> services = exchange->parameters("service");
  // Logs tell as much as a spec does.
  exchange->caller->need_read(reconcile::topic::desired);
  if (services.empty()) throw Error{Code::invalid, "Name at least one service."};
  for (const std::string& name : services) {
    exchange->caller->need_key(reconcile::topic::desired, name);
    if (!is_managed(context, name, context.swarm().service(name))) {
      exchange->caller->need_admin("read the logs of a service that this IL does not manage");
    }
    if (context.swarm().service(name) == nullptr && !context.catalog.dossier(name).desired) {
      throw Error{Code::not_found, "There is no service " + quote(name) + ".", "", name};
    }
  }
  swarm::LogQuery query{exchange->flag("follow")};
  if (!exchange->parameter("tail").empty()) query.tail = exchange->number("tail", 0);
  if (const std::string& since = exchange->parameter("since"); !since.empty()) {
    const auto ago = parse_duration(since);
    const auto moment = ago ? context.loop.now().time_since_epoch() - *ago : parse_timestamp(since);
    if (!moment) {
      throw Error{Code::invalid,
                  "since is a duration such as 10m, or a time such as 2027-01-31T12:00:00Z, not " +
                      quote(since) + "."};
    }
    query.since = *moment;
  }
  const auto logs = std::make_shared<LogStream>(context, *exchange, std::move(services), query);
  exchange->stream(
      {.content_type = "application/x-ndjson"}, [logs](std::string& out) { return logs->pull(out); },
      query.follow ? "\n" : "");
}

}  // namespace

void add_log_routes(gateway::Router& router, const Context& context) {
  router.add({"GET",
              "/_/logs",
              {"service", "follow", "since", "tail"},
              std::bind_front(stream_logs, std::cref(context))});
}

}  // namespace af::operations
