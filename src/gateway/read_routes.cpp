#include <fmt/format.h>

#include "gateway/topic_routes.hpp"

namespace af::gateway {
namespace {

void write_key(const Entry& entry, std::string& out) {
  out += json_string(entry.key);
}

void write_entry(const Entry& entry, std::string& out) {
  fmt::format_to(std::back_inserter(out), R"({{"key":{},"value":{},"revision":{}}})", json_string(entry.key),
                 entry.value, entry.revision);
}

Handler list_with(void (*write)(const Entry&, std::string&)) {
  return [write](const ExchangePtr& exchange) {
    const Range range{exchange->parameter("prefix"), exchange->parameter("after"),
                      exchange->number("limit", Range{}.limit)};
    exchange->client->list(exchange->arguments[0], range,
                           or_problem(exchange, [exchange, write](Listing listing) {
                             stream_entries(*exchange, {.headers = {{"AF-Cursor", to_text(listing.cursor)}}},
                                            std::move(listing.entries), write);
                           }));
  };
}

void get_value(const ExchangePtr& exchange) {
  exchange->client->get(exchange->arguments[0], exchange->arguments[1],
                        or_problem(exchange, [exchange](const EntryPtr& entry) {
                          exchange->reply({.body = entry->value, .headers = {etag(entry->revision)}});
                        }));
}

}  // namespace

void stream_entries(Exchange& exchange, const Response& head, std::vector<EntryPtr> entries,
                    void (*write)(const Entry&, std::string&)) {
  exchange.stream(head,
                  [entries = std::move(entries), write, next = std::size_t{0}](std::string& out) mutable {
                    if (next == 0) out += '[';
                    for (; next < entries.size() && out.size() < part_bytes; ++next) {
                      if (next > 0) out += ',';
                      write(*std::exchange(entries[next], nullptr), out);
                    }
                    if (next == entries.size()) out += ']';
                    return next < entries.size();
                  });
}

std::string to_text(const Cursor& cursor) {
  return fmt::format("{}-{}", cursor.epoch, cursor.revision);
}

net::Headers::value_type etag(Revision revision) {
  return {"ETag", fmt::format("\"{}\"", revision)};
}

void add_read_routes(Router& router) {
  router.add({"GET", "/*/values/**", {}, get_value});
  router.add({"GET", "/*/values", {"prefix", "after", "limit"}, list_with(write_entry)});
  router.add({"GET", "/*/keys", {"prefix", "after", "limit"}, list_with(write_key)});
}

}  // namespace af::gateway
