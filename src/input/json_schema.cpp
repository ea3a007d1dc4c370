#include "input/json_schema.hpp"

#include "spec/document.hpp"
#include "spec/schema.hpp"

namespace af::input {
namespace {

Json describe(const spec::Field& field);

void describe_object(const spec::Field& field, Json& schema) {
  schema["type"] = field.shorthand.empty() ? Json("object") : Json::array({"object", "string"});
  schema["additionalProperties"] = false;
  for (const spec::Field& member : field.members) {
    schema["properties"][member.name] = describe(member);
    if (member.required) schema["required"].push_back(member.name);
  }
}

/// What a kind of field says by itself.
const char* outline(spec::Field::Kind kind) {
  using enum spec::Field::Kind;
  switch (kind) {
    case text:
      return R"({"type": "string"})";
    case boolean:
      return R"({"type": "boolean"})";
    case integer:
      return R"({"type": "integer"})";
    case number:
      return R"({"type": "number"})";
    case duration:
      return R"({"type": ["string", "integer"], "pattern": "^(0|([0-9.]+ *(ns|us|µs|ms|s|m|h) *)+)$"})";
    case size:
      return R"({"type": ["string", "integer"], "pattern": "^[0-9.]+ *([kmgtpKMGTP][iI]?)?[bB]?$"})";
    case list:
      return R"({"type": "array"})";
    case map:
      return R"({"type": "object", "additionalProperties": {"type": ["string", "integer", "boolean"]}})";
    case environment:
      return R"({"type": ["array", "object"], "items": {"type": "string"},
                 "additionalProperties": {"type": ["string", "integer", "boolean"]}})";
    default:
      return "{}";
  }
}

Json describe(const spec::Field& field) {
  using enum spec::Field::Kind;
  Json schema = *parse_json(outline(field.kind));
  if (!field.help.empty()) schema["description"] = field.help;
  if (!field.implied.is_null()) schema["default"] = field.implied;
  if (field.kind == object) describe_object(field, schema);
  if (field.kind == list) schema["items"] = describe(field.members[0]);
  if (field.kind == choice) schema["enum"] = field.choices;
  if (field.kind == integer || field.kind == number || field.kind == duration || field.kind == size) {
    schema["minimum"] = field.least;
    if (field.most != spec::Field{}.most) schema["maximum"] = field.most;
  }
  return schema;
}

Json definition(const std::string& path) {
  return Json::object({{"$ref", "#/definitions/" + path}});
}

}  // namespace

Json json_schema() {
  Json schema = *parse_json(R"({
    "$schema": "http://json-schema.org/draft-07/schema#",
    "title": "AF spec file",
    "if": {"type": "array"},
    "then": {"items": {"$ref": "#/definitions/Document"}},
    "else": {"$ref": "#/definitions/Document"},
    "definitions": {"Document": {"type": "object"}}
  })");
  Json& definitions = schema["definitions"];
  Json& document = definitions["Document"];
  // A chain of conditions lets an editor report the faults of one kind, where `oneOf` would list all four.
  Json* otherwise = &document;
  for (const auto kind : {spec::Kind::network, spec::Kind::config, spec::Kind::secret, spec::Kind::service}) {
    const std::string& name = spec::name_of(kind);
    definitions[name] = describe(spec::schema_of(kind));
    definitions[name]["properties"]["$schema"]["type"] = "string";
    document["properties"]["Kind"]["enum"].push_back(name);
    if (kind == spec::Kind::service) break;
    (*otherwise)["if"]["required"].push_back("Kind");
    (*otherwise)["if"]["properties"]["Kind"]["const"] = name;
    (*otherwise)["then"] = definition(name);
    otherwise = &(*otherwise)["else"];
  }
  *otherwise = definition("Service");

  Json& service = definitions["Service"];
  service["anyOf"] = *parse_json(R"([{"required": ["ContainerSpec"]}, {"required": ["TaskTemplate"]}])");
  for (const spec::Field& flat : spec::task_schema().members) {
    service["properties"]["TaskTemplate"]["properties"][flat.name] =
        definition("Service/properties/" + flat.name);
  }
  return schema;
}

}  // namespace af::input
