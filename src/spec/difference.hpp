#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"

namespace af::spec {

/// One field that differs. A side that lacks it is null.
struct Difference {
  /// Dotted, in the flat form: `ContainerSpec.Env.PORT`.
  std::string field;
  Json from;
  Json to;
};

/// Field by field, between two normal forms.
std::vector<Difference> differences(const Json& from, const Json& to);

}  // namespace af::spec
