#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "base/text.hpp"
#include "base/units.hpp"
#include "gateway/topic_routes.hpp"

namespace af::gateway {
namespace {

/// A client that falls this far behind stops being fed, and later catches up from the IL's history.
constexpr std::size_t most_backlog_bytes = std::size_t{4} << 20;

Cursor parse_cursor(std::string_view text) {
  const std::vector<std::string> parts = split(text, '-');
  // No IL has the epoch 0, so what is no cursor gets the answer for a foreign one.
  if (parts.size() != 2) return {};
  return {parse_number<std::uint64_t>(parts[0]).value_or(0), parse_number<Revision>(parts[1]).value_or(0)};
}

std::size_t backlog_bytes(const Update& update) {
  std::size_t bytes = 0;
  for (const Event& event : update.events) bytes += sizeof(Entry) + sizeof(Event) + event.entry->value.size();
  return update.snapshot ? 0 : bytes;
}

void write_event(const Event& event, const Cursor* ends, std::string& out) {
  const Entry& entry = *event.entry;
  const bool is_put = event.kind == Event::Kind::put;
  if (ends != nullptr) out += "id: " + to_text(*ends) + "\n";
  out += is_put                            ? "event: put\ndata: "
         : event.kind == Event::Kind::drop ? "event: drop\ndata: "
                                           : "event: delete\ndata: ";
  const auto start = std::ssize(out);
  fmt::format_to(std::back_inserter(out), R"({{"key":{},{}{}{}{}"revision":{},"time":"{}","writer":{}{}}})",
                 json_string(entry.key),
                 entry.value.empty() ? ""
                 : is_put            ? "\"value\":"
                                     : "\"reply\":",
                 entry.value, entry.value.empty() ? "" : ",",
                 event.kind == Event::Kind::refuse ? "\"refused\":true," : "", entry.revision,
                 format_time(entry.time), json_string(entry.writer), ends != nullptr ? ",\"end\":true" : "");
  // In JSON a line break can only be white space, and here it would end the event.
  std::replace_if(
      out.begin() + start, out.end(), [](char c) { return c == '\n' || c == '\r'; }, ' ');
  out += "\n\n";
}

/// One client's server-sent events.
class EventStream {
 public:
  EventStream(Exchange& exchange, std::optional<Cursor> after) : exchange_(exchange), queued_until_(after) {}

  bool pull(std::string& out) {
    if (!watch_ && backlog_.empty()) follow(out);
    while (!backlog_.empty() && out.size() < part_bytes) {
      const Update& update = backlog_.front();
      if (next_ < update.events.size()) {
        const Event& event = update.events[next_++];
        const bool ends = !update.snapshot && next_ == update.events.size();
        write_event(event, ends ? &update.cursor : nullptr, out);
        continue;
      }
      if (update.snapshot) {
        out += fmt::format("id: {}\nevent: synced\ndata: {{\"revision\":{}}}\n\n", to_text(update.cursor),
                           update.cursor.revision);
      }
      bytes_ -= backlog_bytes(update);
      backlog_.pop_front();
      next_ = 0;
    }
    // With nothing written, nothing would ask again.
    return out.empty() && !watch_ ? pull(out) : true;
  }

 private:
  void follow(std::string& out) {
    WatchRequest request{{exchange_.arguments[0]}, exchange_.parameter("key"), queued_until_};
    watch_ = exchange_.client->watch(request, [this](const Result<Update>& update) { queue(update); });
    if (watch_) return;
    out += "event: list-again\ndata: " + dump({{"detail", refusal_}}) + "\n\n";
    queued_until_.reset();
    follow(out);
  }

  void queue(const Result<Update>& update) {
    if (!update || bytes_ > most_backlog_bytes) {
      if (!update) refusal_ = update.error().message;
      // While a resumed watch is still being set up, it has no handle, and all that it brings is taken.
      if (std::exchange(watch_, nullptr) || !update) return;
    }
    bytes_ += backlog_bytes(*update);
    backlog_.push_back(*update);
    queued_until_ = update->cursor;
    exchange_.wake();
  }

  Exchange& exchange_;
  std::optional<Cursor> queued_until_;
  std::deque<Update> backlog_;
  /// The first event of the backlog's first update that has not been written.
  std::size_t next_ = 0;
  std::size_t bytes_ = 0;
  std::string refusal_;
  Handle watch_;
};

void stream_events(const ExchangePtr& exchange) {
  std::string_view resume = exchange->request.header("Last-Event-ID");
  if (resume.empty()) resume = exchange->parameter("since");
  const auto after = resume.empty() ? std::nullopt : std::optional(parse_cursor(resume));
  exchange->client->list(exchange->arguments[0], {.limit = 0},
                         or_problem(exchange, [exchange, after](const Listing&) {
                           const auto events = std::make_shared<EventStream>(*exchange, after);
                           exchange->stream(
                               {.content_type = "text/event-stream"},
                               [events](std::string& out) { return events->pull(out); }, ":\n\n");
                         }));
}

}  // namespace

void add_event_routes(Router& router) {
  router.add({"GET", "/*/events", {"since", "key"}, stream_events});
}

}  // namespace af::gateway
