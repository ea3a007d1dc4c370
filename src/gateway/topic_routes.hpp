#pragma once

#include "base/loop.hpp"
#include "gateway/router.hpp"

namespace af::gateway {

/// `GET /{topic}/values`, `/keys` and `/values/{key}`.
void add_read_routes(Router& router);
/// Puts, deletes and `/_/txn`.
void add_write_routes(Router& router, Loop& loop);
/// `GET /{topic}/events`.
void add_event_routes(Router& router);

/// Answers with a JSON array of the entries, as `write` spells each, without holding all of it in memory.
void stream_entries(Exchange& exchange, const Response& head, std::vector<EntryPtr> entries,
                    std::function<void(const Entry&, std::string& out)> write);

/// The value as JSON, if need be made in `room`. Fails if `type` is no longer the value's.
Result<std::string_view> json_of_value(const Entry& entry, const std::optional<il::MessageType>& type,
                                       std::string& room);

/// As in `Last-Event-ID`.
std::string to_text(const Cursor& cursor);
net::Headers::value_type etag(Revision revision);

/// A streamed answer is written in parts of about this size.
inline constexpr std::size_t part_bytes = 64 << 10;

}  // namespace af::gateway
