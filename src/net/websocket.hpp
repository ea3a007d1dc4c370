#pragma once

#include "net/http_parser.hpp"
#include "net/stream.hpp"

// A WebSocket as a stream of bytes. Each write is one binary message, and a read does not reach across two.
// A peer that answers no ping fails the read under way. Beast's headers stay in websocket.cpp.
namespace af::net {

/// Answers `request`, which asked for the upgrade.
void accept_websocket(EventLoop& loop, StreamPtr stream, const HttpMessage& request, Done<StreamPtr> done);

struct NotOpened {
  /// `unauthenticated` if the server says so, else `unavailable`.
  Error cause;
  /// An afd is there, but says that it cannot serve now.
  bool is_declined = false;
};
using Opened = Result<StreamPtr, NotOpened>;

void open_websocket(EventLoop& loop, StreamPtr stream, const std::string& host, const std::string& target,
                    const std::string& authorization, Done<StreamPtr, NotOpened> done);

}  // namespace af::net
