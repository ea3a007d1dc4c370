#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gateway/exchange.hpp"

namespace af::gateway {

struct Route {
  /// Separated by spaces.
  std::string methods;
  /// `*` stands for one segment, and `**` for the rest. Other segments match in any letter case.
  std::string pattern;
  /// Any other is refused, as a misspelt `wait` would otherwise look like success.
  std::vector<std::string> parameters;
  Handler handler;
  /// If not empty, the route matches only requests that have this parameter.
  std::string only_with;
  bool needs_token = true;
  /// In a cluster it waits until this node has all that was committed before the request.
  bool reads = true;
};

/// Empty if it has none.
std::string token_of(const net::HttpMessage& request);

class Router {
 public:
  using Authenticate = std::function<Result<CallerPtr>(std::string_view token)>;
  using CatchUp = std::function<void(Done<>)>;
  /// `catch_up` is for a node of a cluster.
  explicit Router(Authenticate authenticate, CatchUp catch_up = {})
      : authenticate_(std::move(authenticate)), catch_up_(std::move(catch_up)) {}

  /// The first route added wins.
  void add(Route route);
  /// Looks at a request's header, and fills in the exchange. Gives its route, or the refusal.
  using Admission = Result<const Route*, Response>;
  Admission admit(Exchange& exchange) const;
  /// If so, the request is to be admitted again after `catch_up`.
  bool must_catch_up(const Exchange& exchange, const Admission& admission) const;
  void catch_up(Done<> done) const { catch_up_(std::move(done)); }
  /// Each as `METHOD PATTERN`.
  std::vector<std::string> list() const;

 private:
  struct Parsed {
    Route route;
    std::vector<std::string> methods;
    std::vector<std::string> segments;
  };

  Authenticate authenticate_;
  CatchUp catch_up_;
  std::vector<Parsed> routes_;
};

}  // namespace af::gateway
