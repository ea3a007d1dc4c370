#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "af/client.hpp"
#include "base/json.hpp"
#include "gateway/caller.hpp"
#include "net/http_parser.hpp"
#include "net/stream.hpp"

namespace af::gateway {

struct Response {
  int status = 200;
  std::string body;
  std::string_view content_type = "application/json";
  net::Headers headers;
};

/// Appends the next part of a streamed body, which may be nothing for now. Returns false at the end. It
/// is asked only when the client has taken what came before, and is destroyed when the client leaves.
using Source = std::function<bool(std::string& out)>;

/// One request and its answer. Answering twice, or after the client has left, does nothing.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual void reply(const Response& response) = 0;
  /// `heartbeat` is sent whenever the source has been silent for a while.
  virtual void stream(const Response& head, Source source, std::string_view heartbeat = {}) = 0;
  /// Says that the source has more.
  virtual void wake() = 0;
  /// Keeps a watch or timer until the answer is complete or the client has left.
  virtual void hold(Handle handle) = 0;
  /// Takes the connection away from the server, unanswered. Null if that is reading ahead on it.
  virtual net::StreamPtr take_stream() = 0;

  /// Empty if the query lacks it.
  const std::string& parameter(const std::string& name) const;
  /// The distinct values of a parameter that may be repeated, sorted.
  std::vector<std::string> parameters(const std::string& name) const;
  /// A parameter that is true, 1 or given bare. Throws an `Error` if it is no boolean.
  bool flag(const std::string& name) const;
  /// Throws an `Error` if the parameter is no number.
  std::uint64_t number(const std::string& name, std::uint64_t otherwise) const;

  /// The body, for a route that reads all of it into a tree. Throws an `Error`.
  Json small_body() const;
  /// From the header `Idempotency-Key`.
  Idempotency idempotency() const;

  net::HttpMessage request;
  /// What the wildcards of the route stood for, decoded.
  std::vector<std::string> arguments;
  std::multimap<std::string, std::string> query;
  /// Whose token the request has, and the IL as that principal.
  CallerPtr caller;
  Client* client = nullptr;
};
using ExchangePtr = std::shared_ptr<Exchange>;

/// May throw an `Error`, which becomes the answer.
using Handler = std::function<void(const ExchangePtr&)>;
void run_handler(const ExchangePtr& exchange, const Handler& handler);

Response json_response(const Json& body, int status = 200);
/// An `application/problem+json` answer. `extra` is JSON text of more members, each after a comma.
Response problem(int status, std::string_view code, const Error& error, std::string_view extra = {});
/// The same, with the status and word that belong to the error's code.
Response problem(const Error& error);

/// A callback that answers a failure with its problem, and passes a value on to `then`.
template <class Then>
auto or_problem(const ExchangePtr& exchange, Then then) {
  return [exchange, then = std::move(then)](auto result) mutable {
    if (result) {
      then(std::move(*result));
    } else {
      exchange->reply(problem(result.error()));
    }
  };
}

/// The value; or throws its error, which the router turns into the answer. For use in a route's handler
/// itself, not in its callbacks.
template <class T>
T need(Result<T> result) {
  if (!result) throw Error(result.error());
  return std::move(*result);
}

}  // namespace af::gateway
