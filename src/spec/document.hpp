#pragma once

#include <array>
#include <string>
#include <vector>

#include "af/result.hpp"
#include "spec/field.hpp"

namespace af::spec {

enum class Kind { service, network, config, secret };
inline constexpr std::array all_kinds = {Kind::service, Kind::network, Kind::config, Kind::secret};
inline constexpr std::array object_kinds = {Kind::network, Kind::config, Kind::secret};

/// As the field `Kind` spells it.
const std::string& name_of(Kind kind);
const Field& schema_of(Kind kind);
/// What the field `Kind` says, in any letter case. A document without one is a service.
Result<Kind> kind_of(const Json& written);

/// A checked service, network, config or secret.
struct Document {
  Kind kind = Kind::service;
  std::string name;
  std::string stack;
  /// See normalise.hpp.
  Json normal;
  std::vector<std::string> warnings;
};

/// The member that holds the spec if `written` is output of `docker service inspect`, else nothing.
std::string inspected_member(const Json& written);

/// The value at a path of member names in any letter case, or null. For a look at a document that has
/// not been checked.
const Json& peek(const Json& written, std::initializer_list<std::string_view> path);

/// Checks one document. `name` is taken if the document has none, and must agree if it has.
Result<Document> parse_document(Kind kind, const Json& written, const std::string& name = {});

}  // namespace af::spec
