#include "scenario/read.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "input/source.hpp"
#include "scenario/forms.hpp"
#include "scenario/match.hpp"
#include "scenario/variables.hpp"

namespace af::scenario {
namespace {

using input::Node;

/// What JSON would read as a number is one, as are YAML's true and false; all else is text.
Json plain_value(const std::string& text) {
  Json value =
      json_of(text == "True" || text == "TRUE" || text == "False" || text == "FALSE" ? lower(text) : text);
  return value.is_number() || value.is_boolean() ? value : Json(text);
}

Json value_of(const Node& node, bool as_text = false) {
  if (!node.json.empty()) return json_of(node.json);
  if (node.is(Node::Type::null)) return nullptr;
  if (node.is(Node::Type::scalar)) {
    return as_text || node.is_quoted ? Json(node.text) : plain_value(node.text);
  }
  Json result = node.is(Node::Type::list) ? Json::array() : Json::object();
  for (const Node& child : node.children) {
    (result.is_array() ? result.emplace_back() : result[child.key]) = value_of(child, as_text);
  }
  return result;
}

std::vector<int> outline_number_of(const Node& call) {
  std::vector<int> number;
  for (const std::string& part : split(call.key, '.')) number.push_back(parse_number<int>(part).value_or(0));
  if (std::ranges::min(number) < 1) {
    call.place.refuse("An interaction's keys are outline numbers, such as 2 and 2.1.");
  }
  return number;
}

/// The innermost block that has actors is `interleave`.
bool takes_turns(const std::string& inside) {
  bool takes = false;
  for (const std::string& block : split(inside, '/')) {
    takes = block == "interleave" || (takes && block != "parallel" && block != "fork" && block != "serve");
  }
  return takes;
}

class Reader {
 public:
  Scenario read(const Node& root, const std::map<std::string, std::string>& given) {
    static const std::vector<std::string> keys = {"name", "environment", "matrix",   "interaction", "setup",
                                                  "run",  "assess",      "teardown", "$schema"};
    if (!root.is(Node::Type::map)) root.place.refuse("A scenario is a map, with steps under run.");
    for (const Node& member : root.children) {
      if (std::ranges::count(keys, member.key) == 0) {
        member.place.refuse("A scenario has no key " + quote(member.key) + "." +
                            suggestion(member.key, keys));
      }
    }
    if (const Node* name = root.find("name")) scenario_.name = as_text(read_part(*name, {"name"}));
    if (const Node* environment = root.find("environment")) {
      scenario_.environment = read_part(*environment, {"environment", Form::names});
    }
    if (const Node* matrix = root.find("matrix")) read_matrix(*matrix);
    if (const Node* interaction = root.find("interaction")) read_interaction(*interaction);
    for (const auto& [phase, steps] : {std::pair("setup", &scenario_.setup),
                                       {"run", &scenario_.run},
                                       {"assess", &scenario_.assess},
                                       {"teardown", &scenario_.teardown}}) {
      if (const Node* list = root.find(phase)) *steps = read_steps(*list, phase);
    }
    if (scenario_.run.empty()) root.place.refuse("A scenario needs at least one step under run.");
    for (const auto& [name, text] : given) set_given(name, text);
    for (const auto& [name, place] : used_) {
      if (defined_.contains(name)) continue;
      place.refuse("Nothing sets the variable " + quote(name) + "." +
                   suggestion(name, {defined_.begin(), defined_.end()}) + " A plain $ is written $$.");
    }
    return std::move(scenario_);
  }

 private:
  /// A replay names a matrix's value as `as_text` spells it.
  static Json given_value(const std::string& text, const Json& values) {
    const auto found =
        std::find_if(values.begin(), values.end(), [&](const Json& each) { return as_text(each) == text; });
    return found != values.end() ? *found : plain_value(text);
  }

  void set_given(const std::string& name, const std::string& text) {
    if (scenario_.matrix.contains(name)) {
      scenario_.matrix[name] = Json::array({given_value(text, scenario_.matrix[name])});
    } else if (scenario_.environment.contains(name)) {
      // A tag such as 1.10 must stay as it is.
      Json& value = scenario_.environment[name];
      value = value.is_string() || as_text(plain_value(text)) != lower(text) ? Json(text) : plain_value(text);
    }
  }

  void read_matrix(const Node& matrix) {
    constexpr double most_cases = 100'000;
    scenario_.matrix = read_part(matrix, {"matrix", Form::names});
    double cases = 1;
    for (const Node& values : matrix.children) {
      if (!values.is(Node::Type::list) || values.children.empty()) {
        values.place.refuse("A matrix has a list of values for each variable.");
      }
      if (scenario_.environment.contains(values.key)) {
        values.place.refuse("This variable is in the environment too.");
      }
      cases *= static_cast<double>(values.children.size());
    }
    if (cases > most_cases) matrix.place.refuse(fmt::format("A matrix may have up to {} cases.", most_cases));
  }

  void read_interaction(const Node& interaction) {
    if (!interaction.is(Node::Type::map)) {
      interaction.place.refuse("An interaction is a map from outline numbers to requests.");
    }
    std::map<std::vector<int>, const Node*> calls;
    for (const Node& call : interaction.children) {
      if (!calls.emplace(outline_number_of(call), &call).second) {
        call.place.refuse("This number stands twice.");
      }
    }
    for (const auto& [number, call] : calls) {
      const std::vector<int> parent(number.begin(), number.end() - 1);
      if (!parent.empty() && !calls.contains(parent)) {
        call->place.refuse("There is no request " + to_text(parent) + " that this one belongs to.");
      }
      Step request = read_step(*call, "interaction");
      if (request.verb != "request" || request.parts.contains("if")) {
        call->place.refuse("An interaction holds only requests, without conditions.");
      }
      scenario_.interaction.push_back({number, std::move(request)});
    }
  }

  /// `inside` is the phase, or the verbs of the blocks around, each after a slash.
  Steps read_steps(const Node& list, const std::string& inside) {
    if (!list.is(Node::Type::list) && !list.is(Node::Type::null)) {
      list.place.refuse("Expected a list of steps, each after a dash.");
    }
    Steps steps;
    for (const Node& each : list.children) steps.push_back(read_step(each, inside));
    return steps;
  }

  static const Verb& verb_of(const Node& step) {
    std::vector<const Verb*> found;
    for (const Node& member : step.children) {
      if (const Verb* verb = find_verb(member.key)) found.push_back(verb);
    }
    // Such as `do` and `reply`, which are also options.
    const auto is_option = [all = found](const Verb* verb) {
      return std::ranges::any_of(
          all, [&](const Verb* other) { return other != verb && other->part(verb->name()) != nullptr; });
    };
    std::erase_if(found, is_option);
    if (found.size() > 1) {
      step.place.refuse(fmt::format("This step has both {} and {}. Each step begins with a dash.",
                                    found[0]->name(), found[1]->name()));
    }
    if (!found.empty()) return *found[0];
    std::vector<std::string> names;
    for (const Verb& verb : verbs()) names.push_back(verb.name());
    const std::string hint = step.children.empty() ? "" : suggestion(step.children[0].key, names);
    step.place.refuse("This is no step." +
                      (hint.empty() ? " A step is a map with one of " + join(names) + "." : hint));
  }

  Step read_step(const Node& node, const std::string& inside) {
    const Verb& verb = verb_of(node);
    Step step{verb.name(), node.place.text(), Json::object()};
    for (const Node& member : node.children) {
      const Part* part = verb.part(member.key);
      if (part == nullptr) {
        std::vector<std::string> names;
        for (const Part& each : verb.all_parts()) names.push_back(each.name);
        member.place.refuse(fmt::format("The step {} has no option {}.{}", verb.name(), quote(member.key),
                                        suggestion(member.key, names)));
      }
      if (part->form == Form::steps) {
        (part->name == "do" ? step.body : step.otherwise) = read_steps(member, inside + "/" + verb.name());
      } else if (part->form == Form::actors) {
        step.actors = read_actors(member, inside + "/" + verb.name());
      } else {
        step.parts[part->name] = read_part(member, *part);
      }
    }
    for (const Part& part : verb.parts) {
      if (part.is_required && node.find(part.name) == nullptr) {
        node.place.refuse(fmt::format("The step {} needs {}.", verb.name(), part.name));
      }
    }
    if (const std::string fault = fault_in_step(step, node, inside); !fault.empty()) node.place.refuse(fault);
    return step;
  }

  std::vector<Actor> read_actors(const Node& map, const std::string& inside) {
    if (!map.is(Node::Type::map) || map.children.empty() || map.children.size() > most_actors) {
      map.place.refuse(
          fmt::format("Expected a map of up to {} actors, each a name with its steps.", most_actors));
    }
    std::vector<Actor> actors;
    for (const Node& actor : map.children) {
      if (actor.key.empty() || !is_word(actor.key, "-_")) {
        actor.place.refuse("An actor's name has letters, digits, - and _.");
      }
      actors.push_back({actor.key, read_steps(actor, inside)});
    }
    return actors;
  }

  std::string fault_in_step(const Step& step, const Node& node, const std::string& inside) {
    const auto has = [&](const char* name) { return node.find(name) != nullptr; };
    const std::string& verb = step.verb;
    if (has("else") && !has("if")) return "else needs if.";
    if (has("bounds") && inside.starts_with("teardown")) return "A teardown has no bounds.";
    if (verb == "never" && has("value") && step.parts["value"].is_null()) {
      return "never has an empty value. Leave it out, or write {$exactly: null}.";
    }
    if (has("value") && has("absent")) return "Give either value or absent.";
    if (verb == "interleave" && (inside != "run" || has("if") || std::exchange(interleaves_, true))) {
      return "A scenario can have one interleave, directly under run and without if.";
    }
    if ((verb == "acquire" || verb == "barrier") && takes_turns(inside)) {
      return "The actors of interleave take turns, so they cannot wait for one another.";
    }
    if (verb == "reply" && !contains(inside, "/serve")) return "reply belongs into the steps of serve.";
    if ((verb == "dummy" || verb == "play") && scenario_.interaction.empty()) {
      return verb + " needs an interaction.";
    }
    const Json& subject = dig(step.parts, verb);
    if (verb == "acquire" || verb == "release") {
      const bool is_count = dig(scenario_.environment, as_text(subject)).is_number_integer();
      if (!is_count && !contains(as_text(subject), "$")) {
        return "A semaphore is a whole number in the environment, such as till: 1.";
      }
    }
    if (verb == "expect" || verb == "never" || verb == "always") {
      if (subject.contains("log") && (!has("value") || verb == "always")) {
        return "A log takes expect or never, with the value that a line is to match.";
      }
      if (subject.contains("variable")) use(as_text(subject["variable"]), node.place);
    }
    return {};
  }

  Json read_part(const Node& node, const Part& part) {
    const bool is_text = part.form == Form::text || part.form == Form::words || part.form == Form::texts ||
                         part.form == Form::subject;
    Json value = value_of(node, is_text);
    const bool is_top = part.name == "environment" || part.name == "matrix";
    if (!is_top) {
      substitute(value, [&](const std::string& name) {
        use(name, node.place);
        return Json();
      });
    }
    if (const std::string fault = fault_in(part, value);
        !fault.empty() && (is_top || part.form == Form::names || part.form == Form::captures ||
                           !contains(text_of(value), "$"))) {
      node.place.refuse(fault);
    }
    if (part.name == "if" && !value.is_object()) {
      node.place.refuse("if takes a map from variables to matchers, such as {stock: {$min: 1}}.");
    }
    if (part.form == Form::names || part.form == Form::captures || part.name == "if") {
      for (const Node& member : node.children) {
        const bool only_reads = part.name == "if" || part.name == "add";
        if (!member.key.starts_with('$')) {
          only_reads ? use(member.key, member.place) : void(defined_.insert(member.key));
        }
      }
    }
    try {
      if (part.form == Form::matcher) check_matcher(value);
    } catch (const Error& error) {
      input::Place place = locate(node, error.pointer);
      place.pointer.clear();
      place.refuse(error.message);
    }
    return value;
  }

  void use(const std::string& name, const input::Place& place) {
    if (!contains(name, "$")) used_.emplace_back(name, place);
  }

  Scenario scenario_;
  std::set<std::string> defined_ = {"copy", "round", "request", "actor", "unique"};
  std::vector<std::pair<std::string, input::Place>> used_;
  bool interleaves_ = false;
};

}  // namespace

Result<Scenario> read_scenario(const std::string& file, std::string_view bytes,
                               const std::map<std::string, std::string>& given) {
  try {
    const std::string text = input::clean_text(file, bytes);
    const std::vector<Node> documents = input::parse_source(file, text);
    if (documents.size() > 1) {
      documents[1].place.refuse("A file holds one scenario, but this is a second document.");
    }
    Scenario scenario = Reader().read(documents.empty() ? Node{.place = {file}} : documents[0], given);
    scenario.file = file;
    scenario.folder = std::filesystem::absolute(file).parent_path();
    if (scenario.name.empty()) scenario.name = std::filesystem::path(file).stem();
    return scenario;
  } catch (const Error& error) {
    return error;
  }
}

}  // namespace af::scenario
