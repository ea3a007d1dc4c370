#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "base/feed.hpp"
#include "base/text.hpp"
#include "gateway/event_text.hpp"
#include "gateway/topic_routes.hpp"

namespace af::gateway {
namespace {

/// A client that falls this far behind stops being fed, and later catches up from the IL's history.
constexpr std::ptrdiff_t most_backlog_bytes = 4 << 20;

Cursor parse_cursor(std::string_view text) {
  const std::vector<std::string> parts = split(text, '-');
  // No IL has the epoch 0, so what is no cursor gets the answer for a foreign one.
  if (parts.size() != 2) return {};
  return {parse_number<std::uint64_t>(parts[0]).value_or(0), parse_number<Revision>(parts[1]).value_or(0)};
}

struct Subject {
  std::vector<std::string> topics;
  /// Each event says which of them it is from.
  bool names_topics = false;
};

/// One client's server-sent events.
class EventStream {
 public:
  EventStream(Exchange& exchange, EventText& text, Subject subject, std::optional<Cursor> after)
      : exchange_(exchange),
        text_(text),
        subject_(std::move(subject)),
        is_from_now_(!exchange.parameter("from").empty()),
        charge_(exchange.caller) {
    if (is_from_now_ && !after) {
      after = exchange.caller->store.cursor();
      backlog_.emplace_back(Update{*after, true});
    }
    follow(after);
  }

  bool pull(std::string& out) {
    if (backlog_.empty()) feed_->resume();
    while (!backlog_.empty() && out.size() < part_bytes) {
      const Result<Update>& update = backlog_.front();
      if (!update) {
        if (update.error().code != Code::list_again) return false;
        out += "event: list-again\ndata: " + dump({{"detail", update.error().message}}) + "\n\n";
      } else if (next_ < update->events.size() && !(update->snapshot && is_from_now_)) {
        write_next(*update, out);
        continue;
      } else if (update->snapshot) {
        out += fmt::format("id: {}\nevent: synced\ndata: {{\"revision\":{}}}\n\n", to_text(update->cursor),
                           update->cursor.revision);
      }
      if (update) count(*update, -1);
      backlog_.pop_front();
      next_ = 0;
      if (backlog_.empty()) feed_->resume();
    }
    return true;
  }

 private:
  void follow(std::optional<Cursor> after) {
    const auto queue = [this](const Result<Update>& update) {
      if (update) count(*update, 1);
      backlog_.push_back(update);
      exchange_.wake();
    };
    feed_.emplace(
        *exchange_.client, WatchRequest{subject_.topics, exchange_.parameter("key"), after}, true, queue,
        [this] { return bytes_ > most_backlog_bytes || (bytes_ > 0 && !exchange_.caller->check_budget()); });
  }

  void count(const Update& update, std::ptrdiff_t sign) {
    (update.snapshot ? pinned_ : bytes_) +=
        sign * static_cast<std::ptrdiff_t>(update.snapshot ? update.events.size() * sizeof(Event)
                                                           : backlog_bytes(update));
    charge_.set(pinned_ + bytes_);
  }

  void write_next(const Update& update, std::string& out) {
    const Event& event = update.events[next_++];
    const bool is_last = !update.snapshot && next_ == update.events.size();
    const EventText::Form form{is_last ? std::optional(update.cursor) : std::nullopt, subject_.names_topics};
    if (text_.write(exchange_.caller->store, event, form, out)) return;
    backlog_ = {Error{Code::list_again, "The topic's type has changed since the cursor. List again."}};
    bytes_ = pinned_ = 0;
    follow(std::nullopt);
  }

  Exchange& exchange_;
  EventText& text_;
  Subject subject_;
  bool is_from_now_;
  std::deque<Result<Update>> backlog_;
  /// The first event of the backlog's first update that has not been written.
  std::size_t next_ = 0;
  std::ptrdiff_t bytes_ = 0;
  std::ptrdiff_t pinned_ = 0;
  Charge charge_;
  std::optional<Feed> feed_;
};

void begin_events(const ExchangePtr& exchange, EventText& text, Subject subject) {
  std::string_view resume = exchange->request.header("Last-Event-ID");
  if (resume.empty()) resume = exchange->parameter("since");
  const auto after = resume.empty() ? std::nullopt : std::optional(parse_cursor(resume));
  const auto events = std::make_shared<EventStream>(*exchange, text, std::move(subject), after);
  exchange->stream(
      {.content_type = "text/event-stream"}, [events](std::string& out) { return events->pull(out); },
      ":\n\n");
}

void stream_one_topic(const std::shared_ptr<EventText>& text, const ExchangePtr& exchange) {
  const std::string& topic = exchange->arguments[0];
  if (!exchange->parameter("key").empty()) exchange->caller->need_key(topic, exchange->parameter("key"));
  exchange->client->list(topic, {.limit = 0}, or_problem(exchange, [exchange, text, &topic](const Listing&) {
                           begin_events(exchange, *text, {{topic}});
                         }));
}

void stream_several_topics(const std::shared_ptr<EventText>& text, const ExchangePtr& exchange) {
  std::vector<std::string> topics = exchange->parameters("topic");
  const auto is_unfit = [](const std::string& topic) {
    return topic.empty() || topic.size() > limit::key_bytes;
  };
  if (topics.empty() || topics.size() > limit::patterns || std::ranges::any_of(topics, is_unfit)) {
    throw Error{Code::invalid,
                fmt::format("Name from 1 to {} topics or patterns, each as topic=NAME.", limit::patterns)};
  }
  if (exchange->query.contains("from") && exchange->parameter("from") != "now") {
    throw Error{Code::invalid, "The parameter from can only be now."};
  }
  for (const std::string& topic : topics) {
    if (!contains(topic, "*")) exchange->caller->need_read(topic);
  }
  begin_events(exchange, *text, {std::move(topics), true});
}

}  // namespace

void add_event_routes(Router& router) {
  const auto text = std::make_shared<EventText>();
  router.add({"GET", "/*/events", {"since", "key"}, std::bind_front(stream_one_topic, text)});
  router.add({"GET", "/_/events", {"since", "topic", "from"}, std::bind_front(stream_several_topics, text)});
}

}  // namespace af::gateway
