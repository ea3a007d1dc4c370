#include "client/rest_client.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "client/core.hpp"
#include "net/http_client.hpp"

namespace af::test {
namespace {

Error problem_in(const net::HttpMessage& answer) {
  static const std::vector<std::string> words = {
      "invalid",  "unauthenticated", "forbidden",    "no_topic",    "not_found",  "condition_failed",
      "conflict", "too_large",       "storage_full", "unavailable", "list_again", "in_doubt"};
  const Json problem = json_of(answer.body);
  Error error{static_cast<Code>(std::ranges::find(words, text_of(dig(problem, "code"))) - words.begin()),
              text_of(dig(problem, "detail")), text_of(dig(problem, "pointer")),
              text_of(dig(problem, "key"))};
  if (const std::size_t value = error.pointer.find("/value"); value != std::string::npos) {
    error.pointer.erase(0, value + 6);
  }
  return error;
}

Cursor cursor_in(std::string_view text) {
  const std::vector<std::string> parts = split(text, '-');
  return {parse_number<std::uint64_t>(parts.front()).value_or(0),
          parse_number<Revision>(parts.back()).value_or(0)};
}

EntryPtr entry_in(std::string_view text) {
  const Json parsed = json_of(text);
  Entry entry{text_of(dig(parsed, "key")), "", parsed.at("revision"),
              parse_time(text_of(dig(parsed, "time"))), text_of(dig(parsed, "writer"))};
  for (const RawMember& member : raw_members(text)) {
    if (member.name == "value" || member.name == "reply") entry.value = member.text;
  }
  return std::make_shared<const Entry>(std::move(entry));
}

std::string transaction_text(const Transaction& transaction) {
  Json conditions = Json::array();
  for (const Condition& each : transaction.conditions) {
    Json& added = conditions.emplace_back(Json{{"topic", each.topic}, {"key", each.key}});
    each.revision == Condition::present ? added["exists"] = true : added["revision"] = each.revision;
  }
  std::vector<std::string> operations;
  for (const Operation& each : transaction.operations) {
    const bool is_put = each.kind == Operation::Kind::put;
    operations.push_back(
        fmt::format(R"({{"op":"{}","topic":{}{}{}}})",
                    is_put                                ? "put"
                    : each.kind == Operation::Kind::erase ? "delete"
                                                          : "refuse",
                    json_string(each.topic), each.key.empty() ? "" : ",\"key\":" + json_string(each.key),
                    each.value.empty() ? "" : (is_put ? ",\"value\":" : ",\"reply\":") + each.value));
  }
  return fmt::format(R"({{"conditions":{},"operations":[{}]}})", dump(conditions), join(operations, ","));
}

/// Turns server-sent events into updates.
struct EventReader {
  void feed(std::string_view bytes) {
    text += bytes;
    for (std::size_t end = 0; !has_ended && (end = text.find("\n\n")) != std::string::npos;
         text.erase(0, end + 2)) {
      std::map<std::string, std::string> fields;
      for (const std::string& line : split(text.substr(0, end), '\n')) {
        if (line.size() > 1) fields[line.substr(0, line.find(':'))] = line.substr(line.find(':') + 2);
      }
      take(fields["event"], fields["data"], fields["id"]);
    }
  }

  void take(const std::string& type, const std::string& data, const std::string& id) {
    has_ended = type == "list-again";
    if (has_ended) return watcher(Error{Code::list_again, data});
    if (type == "put" || type == "delete" || type == "drop") {
      const auto erased = dig(json_of(data), "refused") == true ? Event::Kind::refuse : Event::Kind::erase;
      update.events.push_back({type == "put"    ? Event::Kind::put
                               : type == "drop" ? Event::Kind::drop
                                                : erased,
                               topic, entry_in(data)});
    }
    if (id.empty()) return;
    update.cursor = cursor_in(id);
    update.snapshot = type == "synced";
    watcher(std::exchange(update, {}));
  }

  std::string topic;
  Watcher watcher;
  std::string text;
  Update update;
  bool has_ended = false;
};

class RestClient final : public Client {
 public:
  RestClient(net::EventLoop& loop, std::uint16_t port, std::string token)
      : http_(net::make_http_client(loop, {.host = "127.0.0.1", .port = port})), token_(std::move(token)) {}

  std::string il_id() const override { return {}; }

  void get(const std::string& topic, const std::string& key, Done<EntryPtr> done) override {
    send(request("GET", topic + "/values/" + url_encode(key)), std::move(done),
         [key](const net::HttpMessage& answer) {
           const std::string_view tag = answer.header("ETag");
           return std::make_shared<const Entry>(
               Entry{key, answer.body, parse_number<Revision>(tag.substr(1, tag.size() - 2)).value()});
         });
  }

  void list(const std::string& topic, const Range& range, Done<Listing> done) override {
    const std::string path = fmt::format("{}/values?prefix={}&after={}&limit={}", topic,
                                         url_encode(range.prefix), url_encode(range.after), range.limit);
    send(request("GET", path), std::move(done), [](const net::HttpMessage& answer) {
      Listing listing{cursor_in(answer.header("AF-Cursor"))};
      for (const RawMember& element : raw_members(answer.body)) {
        listing.entries.push_back(entry_in(element.text));
      }
      return listing;
    });
  }

  void commit(Transaction transaction, Done<Commit> done) override {
    net::HttpCall call = request("POST", "_/txn");
    call.request.body = transaction_text(transaction);
    if (!transaction.idempotency.key.empty()) {
      call.request.headers.emplace_back("Idempotency-Key", transaction.idempotency.key);
    }
    send(std::move(call), std::move(done), [](const net::HttpMessage& answer) {
      const Json body = json_of(answer.body);
      Commit commit{{.revision = body.at("revision")}};
      for (const Json& each : body.at("results")) {
        commit.outcomes.push_back({each.at("key"), each.at("revision")});
      }
      return commit;
    });
  }

  Handle watch(WatchRequest asked, Watcher watcher) override {
    const std::string since =
        asked.after ? fmt::format("{}-{}", asked.after->epoch, asked.after->revision) : "";
    net::HttpCall call = request(
        "GET", fmt::format("{}/events?key={}&since={}", asked.topics.at(0), url_encode(asked.key), since));
    const auto reader = std::make_shared<EventReader>(EventReader{asked.topics[0], watcher});
    call.on_data = [reader](std::string_view bytes) { reader->feed(bytes); };
    return http_->send(std::move(call), [watcher](const Result<net::HttpMessage>& answer) {
      // afd ends a stream only when its token is of no more use.
      watcher(answer && answer->status != 200 ? problem_in(*answer)
                                              : Error{Code::unauthenticated, "The stream has ended."});
    });
  }

 private:
  net::HttpCall request(std::string method, const std::string& path) const {
    return {{.method = std::move(method),
             .target = "/" + path,
             .headers = {{"Authorization", "Bearer " + token_}}}};
  }

  template <class T, class Read>
  void send(net::HttpCall&& call, Done<T> done, Read read) {
    const std::uint64_t number = ++calls_;
    under_way_[number] = http_->send(std::move(call), [this, number, done = std::move(done),
                                                       read](const Result<net::HttpMessage>& answer) {
      const auto ended = under_way_.extract(number);
      !answer                 ? done(answer.error())
      : answer->status != 200 ? done(problem_in(*answer))
                              : done(read(*answer));
    });
  }

  std::unique_ptr<net::Http> http_;
  std::string token_;
  std::uint64_t calls_ = 0;
  std::map<std::uint64_t, Handle> under_way_;
};

}  // namespace

Il connect_by_rest(std::uint16_t port, const std::string& token) {
  const auto core = std::make_shared<Il::Core>(std::make_shared<client::Runner>());
  core->io->run([&] { core->client = std::make_unique<RestClient>(core->io->loop(), port, token); });
  return Il(core);
}

}  // namespace af::test
