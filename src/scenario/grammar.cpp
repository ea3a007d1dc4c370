#include "scenario/grammar.hpp"

#include <algorithm>

namespace af::scenario {
namespace {

// clang-format off
const std::vector<Part> common_parts = {
    {"name", Form::text, "What reports call this step."},
    {"if", Form::matcher, "Take the step only if the variables match this."},
    {"else", Form::steps, "Otherwise take these."},
    {"interacts", Form::flag, "Whether interleave tries it in each order."},
};

std::vector<Verb> make_verbs() {
  const Part body{"do", Form::steps, "Its steps.", true};
  const Part capture{"capture", Form::captures, "Variables, each with a JSON pointer into the value; \"\" is all of it."};
  const Part within{"within", Form::duration, "How long to wait."};
  const Part wanted{"value", Form::matcher, "What it is to match."};
  const Part absent{"absent", Form::flag, "There is no such key, service or file."};
  const Part period{"for", Form::duration, "Wait and check for so long. Without it, the check stays on to the end."};
  return {
      {{{"topic", Form::text, "Creates a topic."},
        {"durability", Form::text, "", false, {"PERSISTENT", "VOLATILE"}},
        {"dataType", Form::text, "json, or a registered Protobuf message."},
        {"keyField", Form::text}, {"requests", Form::flag}}, true},
      {{{"put", Form::text, "Writes TOPIC/KEY; or TOPIC, if that has a key field."}, {"value", Form::value, "", true}}, true},
      {{{"delete", Form::text, "Deletes TOPIC/KEY, if it is there."}}, true},
      {{{"request", Form::text, "Writes a request to a topic, and waits for its reply."},
        {"value", Form::value, "", true}, {"reply", Form::matcher, "What the reply is to match."},
        {"refused", Form::matcher, "Whether the service is to refuse it. Default: false."}, within, capture}, true},
      {{{"expect", Form::subject, "Waits until something matches."}, wanted, absent, within, capture}},
      {{{"never", Form::subject, "Fails if something comes to match."}, wanted, period}},
      {{{"always", Form::subject, "Fails if something stops matching."}, wanted, absent, period}},

      {{{"deploy", Form::value, "Applies a spec, a list of them, or the files at a path."},
        {"stack", Form::text}, {"until", Form::text, "Default: running.", false, {"accepted", "running", "stable"}}, within}, true},
      {{{"remove", Form::text, "Removes a service that the scenario has deployed, and waits until it is gone."}, within}, true},
      {{{"start", Form::text, "Starts a program on this machine, under this name."},
        {"command", Form::words, "", true}, {"env", Form::texts}}, true},
      {{{"stop", Form::text, "Ends a program with SIGTERM."}, within}, true},
      {{{"kill", Form::text, "Ends a program, or an instance of a service, with SIGKILL."}}, true},

      {{{"set", Form::names, "Sets variables."}}},
      {{{"add", Form::names, "Adds to variables, in one atomic step."}, capture}},
      {{{"pick", Form::names, "Sets each variable to one of a list, or to a number below a limit, by the seed."}}},
      {{{"acquire", Form::text, "Waits until a shared variable is above 0, and takes 1 from it."}, within}},
      {{{"release", Form::text, "Gives it back."}}},
      {{{"barrier", Form::text, "Waits for the other actors at the barrier of this name."},
        {"count", Form::count, "Default: all actors of the block."}, within}},

      {{body}},
      {{{"parallel", Form::actors, "Runs actors side by side."}}},
      {{{"fork", Form::count, "Starts so many copies at the same moment. Each has the variable copy."}, body}},
      {{{"loop", Form::rounds, "Repeats so many times, or for so long, with the variable round."}, body,
        {"bounds", Form::bounds, "On the times of its rounds."}}},
      {{{"interleave", Form::actors, "Runs the whole scenario once for each order of these actors' steps."},
        {"limit", Form::count, "With more orders than this, a sample is run. Default: 100."}}},

      {{{"serve", Form::text, "Answers a topic's requests with steps, which have the variable request."}, body, capture}},
      {{{"reply", Form::value, "The answer of serve."}, {"refused", Form::flag}}},
      {{{"dummy", Form::text, "Stands in for the service behind a topic, as the interaction says."}}},
      {{{"play", Form::text, "Makes one top-level request of the interaction, by its number, or all."}}, true},
  };
}

Json definitions() {
  return json_of(R"json({
    "steps": {"type": "array", "items": {"$ref": "#/definitions/step"}},
    "variable": {"type": "string", "pattern": "\\$"},
    "name": {"pattern": "^[A-Za-z_][A-Za-z0-9_]*$"},
    "text": {"type": ["string", "number"]},
    "flag": {"anyOf": [{"type": "boolean"}, {"$ref": "#/definitions/variable"}]},
    "count": {"anyOf": [{"type": "integer", "minimum": 1}, {"$ref": "#/definitions/variable"}]},
    "duration": {"type": "string", "pattern": "^([0-9.]+ *(ns|us|µs|ms|s|m|h) *)+$|\\$"},
    "rounds": {"anyOf": [{"$ref": "#/definitions/count"}, {"$ref": "#/definitions/duration"}]},
    "value": {},
    "matcher": {},
    "names": {"type": "object", "propertyNames": {"$ref": "#/definitions/name"}},
    "captures": {"allOf": [{"$ref": "#/definitions/names"}], "additionalProperties": {"type": "string", "pattern": "^(/|$)"}},
    "words": {"type": "array", "minItems": 1, "items": {"type": ["string", "number", "boolean"]}},
    "texts": {"type": "object", "additionalProperties": {"type": ["string", "number", "boolean"]}},
    "subject": {"type": ["string", "object"], "minProperties": 1, "maxProperties": 1},
    "bounds": {"type": "object"},
    "actors": {"type": "object", "minProperties": 1, "additionalProperties": {"$ref": "#/definitions/steps"}}
  })json");
}
// clang-format on

Json reference(const std::string& name) {
  return Json::object({{"$ref", "#/definitions/" + name}});
}

Json describe(const Part& part) {
  constexpr std::array forms = {"text",  "flag",    "count",  "duration", "rounds",
                                "value", "matcher", "names",  "captures", "words",
                                "texts", "subject", "bounds", "steps",    "actors"};
  Json schema;
  if (part.choices.empty()) {
    schema["allOf"] = Json::array({reference(forms.at(static_cast<std::size_t>(part.form)))});
  } else {
    schema["anyOf"] = Json::array({Json::object({{"enum", part.choices}}), reference("variable")});
  }
  if (!part.help.empty()) schema["description"] = part.help;
  return schema;
}

Json describe(const Verb& verb) {
  Json schema = {{"type", "object"}, {"additionalProperties", false}};
  for (const Part& part : verb.parts) {
    schema["properties"][part.name] = describe(part);
    if (part.is_required || part.name == verb.name()) schema["required"].push_back(part.name);
  }
  for (const Part& part : common_parts) {
    schema["properties"][part.name] = reference("step/properties/" + part.name);
  }
  return schema;
}

}  // namespace

const Part* Verb::part(const std::string& wanted) const {
  for (const std::vector<Part>* list : {&parts, &common_parts}) {
    if (const auto found = std::ranges::find(*list, wanted, &Part::name); found != list->end()) {
      return &*found;
    }
  }
  return nullptr;
}

std::vector<Part> Verb::all_parts() const {
  std::vector<Part> all = parts;
  all.insert(all.end(), common_parts.begin(), common_parts.end());
  return all;
}

const std::vector<Verb>& verbs() {
  static const std::vector<Verb> table = make_verbs();
  return table;
}

const Verb* find_verb(const std::string& name) {
  const auto found = std::ranges::find(verbs(), name, &Verb::name);
  return found == verbs().end() ? nullptr : &*found;
}

Json json_schema() {
  Json schema = json_of(R"({
    "$schema": "http://json-schema.org/draft-07/schema#", "title": "AF scenario", "type": "object", "additionalProperties": false,
    "required": ["run"],
    "properties": {
      "$schema": {"type": "string"},
      "name": {"type": "string"},
      "environment": {"$ref": "#/definitions/names"},
      "matrix": {"allOf": [{"$ref": "#/definitions/names"}], "additionalProperties": {"type": "array", "minItems": 1}},
      "interaction": {"type": "object", "additionalProperties": {"$ref": "#/definitions/request-step"}}
    }})");
  for (const char* phase : {"setup", "run", "assess", "teardown"}) {
    schema["properties"][phase] = reference("steps");
  }
  Json& defined = schema["definitions"] = definitions();
  defined["subject"]["propertyNames"]["enum"] = subject_kinds;
  defined["bounds"]["propertyNames"]["enum"] = bound_names;
  for (const Part& part : common_parts) defined["step"]["properties"][part.name] = describe(part);
  for (const Verb& verb : verbs()) {
    defined[verb.name() + "-step"] = describe(verb);
    defined["step"]["anyOf"].push_back(reference(verb.name() + "-step"));
  }
  return schema;
}

}  // namespace af::scenario
