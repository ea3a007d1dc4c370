#include "gateway/exchange.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <set>

#include "base/crypto.hpp"
#include "base/text.hpp"

namespace af::gateway {
namespace {

std::pair<int, std::string_view> status_and_word(Code code) {
  switch (code) {
    case Code::invalid:
      return {400, "invalid"};
    case Code::unauthenticated:
      return {401, "unauthenticated"};
    case Code::forbidden:
      return {403, "forbidden"};
    case Code::no_topic:
      return {404, "no_topic"};
    case Code::not_found:
      return {404, "not_found"};
    case Code::conflict:
      return {409, "conflict"};
    case Code::list_again:
      return {410, "list_again"};
    case Code::condition_failed:
      return {412, "condition_failed"};
    case Code::too_large:
      return {413, "too_large"};
    case Code::unavailable:
      return {503, "unavailable"};
    case Code::storage_full:
      return {507, "storage_full"};
    case Code::in_doubt:
      break;
  }
  return {504, "in_doubt"};
}

}  // namespace

const std::string& Exchange::parameter(const std::string& name) const {
  static const std::string none;
  const auto found = query.find(name);
  return found == query.end() ? none : found->second;
}

std::vector<std::string> Exchange::parameters(const std::string& name) const {
  std::set<std::string> values;
  for (auto [at, end] = query.equal_range(name); at != end; ++at) values.insert(at->second);
  return {values.begin(), values.end()};
}

bool Exchange::flag(const std::string& name) const {
  const std::string word = lower(parameter(name));
  if (word == "true" || word == "1") return true;
  if (word.empty() || word == "false" || word == "0") return false;
  throw Error{Code::invalid, fmt::format("The parameter {} is true or false, not {}.", name, quote(word))};
}

std::uint64_t Exchange::number(const std::string& name, std::uint64_t otherwise) const {
  if (parameter(name).empty()) return otherwise;
  if (const auto value = parse_number<std::uint64_t>(parameter(name))) return *value;
  throw Error{Code::invalid,
              fmt::format("The parameter {} is a whole number, not {}.", name, quote(parameter(name)))};
}

Json Exchange::small_body() const {
  if (request.body.size() > limit::value_bytes) {
    throw Error{Code::too_large, fmt::format("This request may have up to {} bytes.", limit::value_bytes)};
  }
  return need(parse_json(request.body));
}

Idempotency Exchange::idempotency() const {
  const std::string_view key = request.header("Idempotency-Key");
  if (key.empty()) return {};
  // The body may hold a secret, so its hash is keyed by the token, which no topic has.
  const std::string asked =
      fmt::format("{} {}\n{}\n{}\n{}", request.method, request.target, request.header("If-Match"),
                  request.header("If-None-Match"), request.body);
  return {std::string(key), keyed_fingerprint(request.header("Authorization"), asked)};
}

void run_handler(const ExchangePtr& exchange, const Handler& handler) {
  try {
    handler(exchange);
  } catch (const Error& error) {
    exchange->reply(problem(error));
  } catch (const std::exception& error) {
    spdlog::error("a request failed: {}", printable(error.what()));
    exchange->reply(
        problem(500, "in_doubt", {Code::in_doubt, "afd failed on this request; its log has the cause."}));
  }
}

Response json_response(const Json& body, int status) {
  return {status, dump(body)};
}

Response problem(int status, std::string_view code, const Error& error, std::string_view extra) {
  const std::string place = error.pointer.empty() ? "" : "At " + printable(error.pointer) + ": ";
  std::string body = fmt::format(R"({{"status":{},"title":"{}","code":"{}","detail":{})", status,
                                 net::reason_phrase(status), code, json_string(place + error.message));
  if (!error.pointer.empty()) body += ",\"pointer\":" + json_string(error.pointer);
  if (!error.key.empty()) body += ",\"key\":" + json_string(error.key);
  Response response{status, body.append(extra).append("}"), "application/problem+json"};
  if (status == 401) response.headers = {{"WWW-Authenticate", "Bearer"}};
  return response;
}

Response problem(const Error& error) {
  const auto [status, word] = status_and_word(error.code);
  return problem(status, word, error);
}

}  // namespace af::gateway
