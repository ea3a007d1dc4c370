#include "gateway/router.hpp"

#include <algorithm>

#include "base/crypto.hpp"
#include "base/text.hpp"

namespace af::gateway {
namespace {

/// Fills in the query and gives the path's segments; nothing if the target is malformed.
std::optional<std::vector<std::string>> parse_target(Exchange& exchange) {
  const std::string_view target = exchange.request.target;
  std::string_view path = target.substr(0, target.find('?'));
  if (!path.starts_with('/')) return std::nullopt;
  if (path.size() < target.size()) {
    for (std::string& pair : split(target.substr(path.size() + 1), '&')) {
      std::ranges::replace(pair, '+', ' ');
      const std::size_t equals = pair.find('=');
      auto name = url_decode(pair.substr(0, equals));
      auto value = equals == std::string::npos ? "true" : url_decode(pair.substr(equals + 1));
      if (!name || !value) return std::nullopt;
      if (!pair.empty()) exchange.query.emplace(std::move(*name), std::move(*value));
    }
  }
  // A base URL often ends in a slash, and the path that is added to it begins with one.
  path.remove_prefix(std::min(path.size(), path.find_first_not_of('/')));
  if (path.ends_with('/')) path.remove_suffix(1);
  std::vector<std::string> segments = split(path, '/');
  for (std::string& segment : segments) {
    auto decoded = url_decode(segment);
    if (!decoded) return std::nullopt;
    segment = std::move(*decoded);
  }
  return segments;
}

bool fits(const std::vector<std::string>& pattern, const std::vector<std::string>& path) {
  if (pattern.back() == "**" ? path.size() < pattern.size() : path.size() != pattern.size()) return false;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i].starts_with('*') ? path[i].empty() : !equal_ignoring_case(pattern[i], path[i])) {
      return false;
    }
  }
  // No topic is called `_`.
  return pattern[0] != "*" || path[0] != "_";
}

std::vector<std::string> arguments_of(const std::vector<std::string>& pattern,
                                      std::vector<std::string> path) {
  std::vector<std::string> arguments;
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (i >= pattern.size()) {
      arguments.back() += "/" + path[i];
    } else if (pattern[i].starts_with('*')) {
      arguments.push_back(std::move(path[i]));
    }
  }
  return arguments;
}

}  // namespace

std::string token_of(const net::HttpMessage& request) {
  const std::string_view authorization = request.header("Authorization");
  const std::string_view scheme = authorization.substr(0, authorization.find(' '));
  const std::string_view credentials = trim(authorization.substr(scheme.size()));
  if (equal_ignoring_case(scheme, "Bearer")) return std::string(credentials);
  if (!equal_ignoring_case(scheme, "Basic")) return {};
  const auto pair = base64_decode(credentials);
  return pair ? pair->substr(pair->find(':') + 1) : "";
}

void Router::add(Route route) {
  Parsed parsed{.methods = split(route.methods, ' '), .segments = split(route.pattern.substr(1), '/')};
  parsed.route = std::move(route);
  routes_.push_back(std::move(parsed));
}

std::vector<std::string> Router::list() const {
  std::vector<std::string> lines;
  for (const Parsed& each : routes_) {
    for (const std::string& method : each.methods) lines.push_back(method + " " + each.route.pattern);
  }
  return lines;
}

bool Router::must_catch_up(const Exchange& exchange, const Admission& admission) const {
  if (!catch_up_) return false;
  // Another node may just have made the token.
  return admission ? (*admission)->reads
                   : admission.error().status == 401 && !exchange.request.header("Authorization").empty();
}

Router::Admission Router::admit(Exchange& exchange) const {
  exchange.query.clear();
  exchange.caller = nullptr;
  exchange.client = nullptr;
  auto path = parse_target(exchange);
  if (!path) return problem({Code::invalid, "The URL is malformed. A % must be written as %25."});
  const std::string method = exchange.request.method == "HEAD" ? "GET" : exchange.request.method;
  const Parsed* found = nullptr;
  std::vector<std::string> allowed;
  for (const Parsed& candidate : routes_) {
    const std::string& needed = candidate.route.only_with;
    if (!fits(candidate.segments, *path) || (!needed.empty() && !exchange.query.contains(needed))) continue;
    if (std::ranges::count(candidate.methods, method) > 0) {
      found = &candidate;
      break;
    }
    allowed.insert(allowed.end(), candidate.methods.begin(), candidate.methods.end());
  }
  if (found == nullptr || found->route.needs_token) {
    auto caller = authenticate_(token_of(exchange.request));
    if (!caller) return problem(caller.error());
    exchange.caller = std::move(*caller);
    exchange.client = exchange.caller->client.get();
    if (const auto within = exchange.caller->check_budget(); !within) return problem(within.error());
  }
  if (found == nullptr) {
    if (allowed.empty()) {
      return problem({Code::not_found, "There is no such path. A topic's is /TOPIC/values."});
    }
    Response refusal = problem(405, "invalid", {Code::invalid, "This path takes " + join(allowed) + "."});
    refusal.headers = {{"Allow", join(allowed)}};
    return refusal;
  }
  const std::vector<std::string>& known = found->route.parameters;
  for (const auto& [name, value] : exchange.query) {
    if (std::ranges::count(known, name) == 0) {
      return problem(
          {Code::invalid, "This request takes no parameter " + quote(name) + "." + suggestion(name, known)});
    }
  }
  exchange.arguments = arguments_of(found->segments, std::move(*path));
  return &found->route;
}

}  // namespace af::gateway
