#include "scenario/forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "base/units.hpp"
#include "scenario/match.hpp"
#include "scenario/variables.hpp"

namespace af::scenario {
namespace {

bool is_scalar(const Json& value) {
  return value.is_primitive() && !value.is_null();
}

bool is_duration(const Json& value) {
  const auto duration = parse_duration(as_text(value));
  return duration && *duration >= Duration{} && *duration <= std::chrono::hours(24 * 30);
}

bool is_map_of(const Json& value, const std::function<bool(const std::string&, const Json&)>& is_right) {
  const auto members = value.items();
  return value.is_object() && std::all_of(members.begin(), members.end(), [&](const auto& each) {
           return is_right(each.key(), each.value());
         });
}

bool has_form(Form form, const Json& value) {
  const bool is_count = value.is_number_integer() && value >= 1;
  switch (form) {
    case Form::text:
      return is_scalar(value) && !as_text(value).empty();
    case Form::flag:
      return value.is_boolean();
    case Form::count:
      return is_count;
    case Form::duration:
      return is_duration(value);
    case Form::rounds:
      return value.is_number() ? is_count : is_duration(value);
    case Form::names:
      return is_map_of(value, [](const std::string& key, const Json&) { return is_variable_name(key); });
    case Form::captures:
      return is_map_of(value, [](const std::string& key, const Json& pointer) {
        return is_variable_name(key) && pointer.is_string() &&
               (text_of(pointer).empty() || text_of(pointer).starts_with('/'));
      });
    case Form::words:
      return value.is_array() && !value.empty() && std::all_of(value.begin(), value.end(), is_scalar);
    case Form::texts:
      return is_map_of(value, [](const std::string&, const Json& each) { return is_scalar(each); });
    case Form::subject:
      return has_form(Form::text, value) ||
             (value.size() == 1 && is_map_of(value, [](const std::string& kind, const Json& name) {
                return std::ranges::count(subject_kinds, kind) > 0 && has_form(Form::text, name);
              }));
    case Form::bounds:
      return is_map_of(value, [](const std::string& name, const Json& bound) {
        return std::ranges::count(bound_names, name) > 0 &&
               (contains(text_of(bound), "$") || (name == "rate" ? bound.is_number() : is_duration(bound)));
      });
    default:
      return true;
  }
}

std::string example_of(Form form) {
  static const std::map<Form, std::string> examples = {
      {Form::text, "a text"},
      {Form::flag, "true or false"},
      {Form::count, "a whole number from 1"},
      {Form::duration, "a duration such as 500ms or 2m"},
      {Form::rounds, "a count, or a duration such as 2s"},
      {Form::names, "a map from names of letters, digits and _ to values"},
      {Form::captures, R"(a map from variables to JSON pointers, such as {id: /order/id, all: ""})"},
      {Form::words, "a list such as [./shop, --port, 80]"},
      {Form::texts, "a map of texts"},
      {Form::subject, "TOPIC, TOPIC/KEY, or a map with one of " + join(subject_kinds)},
      {Form::bounds, "a map of " + join(bound_names) + ", such as {p99: 20ms, rate: 500}"}};
  return examples.at(form);
}

}  // namespace

std::string fault_in(const Part& part, const Json& value) {
  if (!has_form(part.form, value)) {
    return fmt::format("{} takes {}, not {}.", part.name, example_of(part.form), brief(&value));
  }
  if (part.choices.empty() || std::ranges::count(part.choices, as_text(value)) > 0) return {};
  return fmt::format("{} is one of {}, not {}.", part.name, join(part.choices), brief(&value));
}

}  // namespace af::scenario
