#include <fmt/format.h>

#include "gateway/topic_routes.hpp"

namespace af::gateway {
namespace {

void list_entries(bool with_values, const ExchangePtr& exchange) {
  const std::string& topic = exchange->arguments[0];
  const Range range{exchange->parameter("prefix"), exchange->parameter("after"),
                    exchange->number("limit", Range{}.limit)};
  exchange->client->list(topic, range, or_problem(exchange, [exchange, &topic, with_values](Listing listing) {
                           auto write = [with_values, type = exchange->caller->store.state().type_of(topic)](
                                            const Entry& entry, std::string& out) {
                             std::string room;
                             if (!with_values) {
                               out += json_string(entry.key);
                             } else {
                               // The IL takes only values that have a form in JSON, and this is the type that
                               // they had when listed.
                               const auto value = json_of_value(entry, type, room);
                               fmt::format_to(
                                   std::back_inserter(out), R"({{"key":{},"value":{},"revision":{}}})",
                                   json_string(entry.key), value ? *value : "null", entry.revision);
                             }
                           };
                           stream_entries(*exchange, {.headers = {{"AF-Cursor", to_text(listing.cursor)}}},
                                          std::move(listing.entries), std::move(write));
                         }));
}

void get_value(const ExchangePtr& exchange) {
  const std::string& topic = exchange->arguments[0];
  exchange->client->get(
      topic, exchange->arguments[1], or_problem(exchange, [exchange, &topic](const EntryPtr& entry) {
        std::string room;
        const auto value = json_of_value(
            *entry, entry->protobuf ? exchange->caller->store.state().type_of(topic) : std::nullopt, room);
        exchange->reply(value ? Response{.body = std::string(*value), .headers = {etag(entry->revision)}}
                              : problem(value.error()));
      }));
}

}  // namespace

void stream_entries(Exchange& exchange, const Response& head, std::vector<EntryPtr> entries,
                    std::function<void(const Entry&, std::string&)> write) {
  const auto charge = std::make_shared<Charge>(exchange.caller, entries.size() * sizeof(EntryPtr));
  exchange.stream(head, [entries = std::move(entries), write = std::move(write), charge,
                         next = std::size_t{0}](std::string& out) mutable {
    if (next == 0) out += '[';
    for (; next < entries.size() && out.size() < part_bytes; ++next) {
      if (next > 0) out += ',';
      write(*std::exchange(entries[next], nullptr), out);
    }
    if (next == entries.size()) out += ']';
    return next < entries.size();
  });
}

Result<std::string_view> json_of_value(const Entry& entry, const std::optional<il::MessageType>& type,
                                       std::string& room) {
  if (!entry.protobuf) return std::string_view(entry.value);
  auto text = type ? type->to_json(entry.value) : Error{Code::conflict, "The topic has lost its type."};
  if (!text) return text.error();
  return std::string_view(room = std::move(*text));
}

std::string to_text(const Cursor& cursor) {
  return fmt::format("{}-{}", cursor.epoch, cursor.revision);
}

net::Headers::value_type etag(Revision revision) {
  return {"ETag", fmt::format("\"{}\"", revision)};
}

void add_read_routes(Router& router) {
  router.add({"GET", "/*/values/**", {}, get_value});
  router.add({"GET", "/*/values", {"prefix", "after", "limit"}, std::bind_front(list_entries, true)});
  router.add({"GET", "/*/keys", {"prefix", "after", "limit"}, std::bind_front(list_entries, false)});
}

}  // namespace af::gateway
