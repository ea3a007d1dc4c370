#include "spec/document.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "spec/normalise.hpp"
#include "spec/schema.hpp"

namespace af::spec {
namespace {

/// The key of `object` that spells `name` in any letter case, or nothing.
std::string key_like(const Json& object, std::string_view name) {
  if (!object.is_object()) return {};
  for (const auto& [key, value] : object.items()) {
    if (equal_ignoring_case(key, name)) return key;
  }
  return {};
}

Result<Document> parse_unwrapped(Kind kind, const Json& written, const std::string& name) {
  Document document{kind};
  const std::string name_key = key_like(written, "Name");
  Json completed = written;
  if (completed.is_object()) {
    if (name_key.empty() && !name.empty()) completed["Name"] = name;
    if (key_like(written, "Kind").empty()) completed["Kind"] = name_of(kind);
  }
  auto normal = normalise(schema_of(kind), completed, document.warnings);
  if (!normal) return normal.error();
  document.normal = std::move(*normal);
  document.normal.erase("Kind");
  document.name = text_of(dig(document.normal, "Name"));
  document.stack = text_of(dig(document.normal, "Stack"));
  if (!name.empty() && document.name != name) {
    return Error{Code::invalid,
                 fmt::format("Name is {}, but the key is {}.", quote(document.name), quote(name)),
                 child_pointer("", name_key)};
  }
  return document;
}

}  // namespace

const Field& schema_of(Kind kind) {
  switch (kind) {
    case Kind::network:
      return network_schema();
    case Kind::config:
      return config_schema();
    case Kind::secret:
      return secret_schema();
    case Kind::service:
      break;
  }
  return service_schema();
}

const std::string& name_of(Kind kind) {
  return schema_of(kind).name;
}

Result<Kind> kind_of(const Json& written) {
  const std::string key = key_like(written, "Kind");
  if (key.empty()) return Kind::service;
  for (const Kind kind : all_kinds) {
    if (equal_ignoring_case(name_of(kind), text_of(written[key]))) return kind;
  }
  return Error{Code::invalid, "Expected one of Service, Network, Config, Secret.", child_pointer("", key)};
}

std::string inspected_member(const Json& written) {
  return key_like(written, "ID").empty() ? "" : key_like(written, "Spec");
}

const Json& peek(const Json& written, std::initializer_list<std::string_view> path) {
  const std::string inner = inspected_member(written);
  const Json* value = inner.empty() ? &written : &written[inner];
  for (const std::string_view name : path) {
    const std::string key = key_like(*value, name);
    value = &dig(*value, key.empty() ? name : key);
  }
  return *value;
}

Result<Document> parse_document(Kind kind, const Json& written, const std::string& name) {
  const std::string inner = inspected_member(written);
  if (inner.empty()) return parse_unwrapped(kind, written, name);
  auto document = parse_unwrapped(kind, written[inner], name);
  if (!document) document.error().pointer.insert(0, child_pointer("", inner));
  return document;
}

}  // namespace af::spec
