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
};

class Router {
 public:
  using Authenticate = std::function<Result<CallerPtr>(std::string_view token)>;
  explicit Router(Authenticate authenticate) : authenticate_(std::move(authenticate)) {}

  /// The first route added wins.
  void add(Route route);
  /// Looks at a request's header, and fills in the exchange. Gives its handler, or the refusal.
  Result<const Handler*, Response> admit(Exchange& exchange) const;
  /// Each as `METHOD PATTERN`.
  std::vector<std::string> list() const;

 private:
  struct Parsed {
    Route route;
    std::vector<std::string> methods;
    std::vector<std::string> segments;
  };

  Authenticate authenticate_;
  std::vector<Parsed> routes_;
};

}  // namespace af::gateway
