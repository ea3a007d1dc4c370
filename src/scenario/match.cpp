#include "scenario/match.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.hpp"
#include "il/rights.hpp"

namespace af::scenario {
namespace {

enum class Operand { any, matcher, matchers, number, text, flag };

const std::map<std::string, Operand> operators = {
    {"$absent", Operand::flag},      {"$exactly", Operand::any},  {"$not", Operand::matcher},
    {"$oneOf", Operand::matchers},   {"$min", Operand::number},   {"$max", Operand::number},
    {"$near", Operand::number},      {"$by", Operand::number},    {"$like", Operand::text},
    {"$contains", Operand::matcher}, {"$each", Operand::matcher}, {"$count", Operand::matcher},
    {"$where", Operand::matcher}};

bool is_operator(const std::string& key) {
  return key.starts_with('$') && !key.starts_with("$$");
}

void check_operator(const Json& matcher, const std::string& key, const std::string& pointer) {
  const auto known = operators.find(key);
  if (known == operators.end()) {
    std::vector<std::string> names;
    names.reserve(operators.size());
    for (const auto& [name, operand] : operators) names.push_back(name);
    throw Error{Code::invalid,
                "There is no operator " + quote(key) + "." + suggestion(key, names) +
                    " A member's own $ is written $$.",
                pointer};
  }
  const Json& operand = matcher[key];
  const char* wanted = known->second == Operand::number && !operand.is_number()    ? "a number"
                       : known->second == Operand::text && !operand.is_string()    ? "a text"
                       : known->second == Operand::flag && !operand.is_boolean()   ? "true or false"
                       : known->second == Operand::matchers && !operand.is_array() ? "a list"
                                                                                   : nullptr;
  if (wanted != nullptr) throw Error{Code::invalid, key + " takes " + wanted + ".", pointer};
  if (matcher.contains("$near") != matcher.contains("$by")) {
    throw Error{Code::invalid, "$near and $by go together.", pointer};
  }
  if (key == "$where" && !matcher.contains("$count") && !matcher.contains("$each")) {
    throw Error{Code::invalid, "$where needs $count or $each.", pointer};
  }
}

bool fits(const Json& matcher, const Json& actual) {
  return !mismatch(matcher, &actual);
}

std::optional<Mismatch> below(std::string_view name, std::optional<Mismatch> found) {
  if (found) found->pointer.insert(0, child_pointer("", name));
  return found;
}

/// For the operators that look at the members of a list, an object or a topic.
std::optional<Mismatch> members_mismatch(const Json& matcher, const std::string& key, const Json& actual) {
  std::size_t count = 0;
  for (const auto& member : actual.items()) {
    if (matcher.contains("$where") && !fits(matcher["$where"], member.value())) continue;
    ++count;
    if (key != "$each") continue;
    if (auto found = below(member.key(), mismatch(matcher[key], &member.value()))) return found;
  }
  if (key == "$each" || fits(matcher[key], count)) return std::nullopt;
  return Mismatch{"", "a count of " + brief(&matcher[key]), "a count of " + std::to_string(count)};
}

bool holds(const Json& matcher, const std::string& key, const Json& actual) {
  const Json& operand = matcher[key];
  if (key == "$exactly") return operand == actual;
  if (key == "$not") return !fits(operand, actual);
  if (key == "$min") return actual.is_number() && actual >= operand;
  if (key == "$max") return actual.is_number() && actual <= operand;
  if (key == "$near") {
    // So that 0.3 is within 0.1 of 0.2, as it is on paper.
    constexpr double rounding = 1 + 1e-9;
    return actual.is_number() &&
           std::abs(actual.get<double>() - operand.get<double>()) <= matcher["$by"].get<double>() * rounding;
  }
  if (key == "$like") return actual.is_string() && il::matches(text_of(operand), text_of(actual));
  if (key == "$contains") {
    if (actual.is_string()) return operand.is_string() && contains(text_of(actual), text_of(operand));
    return actual.is_structured() &&
           std::any_of(actual.begin(), actual.end(), [&](const Json& each) { return fits(operand, each); });
  }
  return key == "$by" || key == "$where";
}

std::optional<Mismatch> operator_mismatch(const Json& matcher, const std::string& key, const Json* actual) {
  check_operator(matcher, key, "");
  if (actual != nullptr && actual->is_structured() && (key == "$each" || key == "$count")) {
    return members_mismatch(matcher, key, *actual);
  }
  const Json& operand = matcher[key];
  const auto fits_too = [&](const Json& each) { return !mismatch(each, actual); };
  const bool is_right = key == "$oneOf"    ? std::any_of(operand.begin(), operand.end(), fits_too)
                        : key == "$absent" ? matcher[key] == (actual == nullptr)
                                           : actual != nullptr && holds(matcher, key, *actual);
  if (is_right) return std::nullopt;
  return Mismatch{"",
                  key != "$absent"       ? brief(&matcher)
                  : matcher[key] == true ? "nothing"
                                         : "any value",
                  brief(actual)};
}

std::optional<Mismatch> object_mismatch(const Json& matcher, const Json* actual) {
  const bool is_object = actual != nullptr && actual->is_object();
  if (matcher.empty() && !is_object) return Mismatch{"", "an object", brief(actual)};
  for (auto member = matcher.begin(); member != matcher.end(); ++member) {
    const std::string& key = member.key();
    if (!is_operator(key) && !is_object) return Mismatch{"", brief(&matcher), brief(actual)};
    const std::string name = key.substr(key.starts_with("$$") ? 1 : 0);
    auto found = is_operator(key)
                     ? operator_mismatch(matcher, key, actual)
                     : below(name, mismatch(*member, actual->contains(name) ? &(*actual)[name] : nullptr));
    if (found) return found;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Mismatch> mismatch(const Json& matcher, const Json* actual) {
  if (matcher.is_object()) return object_mismatch(matcher, actual);
  if (actual == nullptr ||
      (matcher.is_array() ? !actual->is_array() || actual->size() != matcher.size() : *actual != matcher)) {
    return Mismatch{"", brief(&matcher), brief(actual)};
  }
  for (std::size_t i = 0; matcher.is_array() && i < matcher.size(); ++i) {
    if (auto found = below(std::to_string(i), mismatch(matcher[i], &(*actual)[i]))) return found;
  }
  return std::nullopt;
}

void check_matcher(const Json& matcher, const std::string& pointer) {
  if (!matcher.is_structured()) return;
  for (const auto& member : matcher.items()) {
    const std::string inner = child_pointer(pointer, member.key());
    const bool is_variable = operators.contains(member.key()) && text_of(member.value()).starts_with('$');
    if (is_operator(member.key()) && !is_variable) check_operator(matcher, member.key(), inner);
    if (member.key() != "$exactly") check_matcher(member.value(), inner);
  }
}

std::string brief(const Json* value) {
  constexpr std::size_t longest = 1000;
  if (value == nullptr) return "nothing";
  const std::string text = dump(*value);
  return printable(text.substr(0, longest)) + (text.size() > longest ? "..." : "");
}

}  // namespace af::scenario
