#include "spec/normalise.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "base/units.hpp"

namespace af::spec {
namespace {

bool is_zero(const Json& value) {
  if (value.is_string()) return text_of(value).empty();
  return value.is_structured() ? value.empty() : value == false || value == 0;
}

std::string variable_name(const Json& entry) {
  return text_of(entry).substr(0, text_of(entry).find('='));
}

/// The paths below `field` at which a member is called `name`.
void find_places(const Field& field, std::string_view name, const std::string& path,
                 std::vector<std::string>& places) {
  for (const Field& member : field.members) {
    const std::string place =
        path.empty() || member.name.empty() ? path + member.name : path + "." + member.name;
    if (equal_ignoring_case(member.name, name)) places.push_back(place);
    find_places(member, name, place, places);
  }
}

// Messages name fields and kinds of value, but repeat no free text: that may be a password.
class Walker {
 public:
  /// Without `warnings` the input is the engine's, and is taken as it is.
  Walker(const Field& root, std::vector<std::string>* warnings) : root_(root), warnings_(warnings) {}

  Json read(const Field& field, const Json& written, const std::string& pointer) {
    try {
      Json value = convert(field, written, pointer);
      if (field.rule != nullptr && strict()) field.rule(value, *warnings_);
      if (field.spelling != nullptr) field.spelling(value);
      return value;
    } catch (const Fault& fault) {
      if (!strict()) return written;
      throw Error{Code::invalid, fault.message, pointer};
    }
  }

 private:
  bool strict() const { return warnings_ != nullptr; }

  static void expect(bool holds, std::string_view wanted, const Json& found) {
    if (holds) return;
    const std::string_view type = found.is_number_float() ? "fraction" : found.type_name();
    const std::string_view article = found.is_null() ? "" : found.is_structured() ? "an " : "a ";
    throw Fault{fmt::format("Expected {}, but found {}{}.", wanted, article, type)};
  }

  Json convert(const Field& field, const Json& written, const std::string& pointer) {
    switch (field.kind) {
      case Field::Kind::text:
        expect(written.is_string(), "a string", written);
        return plain_text(written);
      case Field::Kind::boolean:
        expect(written.is_boolean(), "true or false", written);
        return written;
      case Field::Kind::number:
        expect(written.is_number(), "a number", written);
        return in_range(field, written);
      case Field::Kind::integer:
        expect(written.is_number_integer(), "a whole number", written);
        return in_range(field, written);
      case Field::Kind::duration:
        return in_range(field, read_duration(written));
      case Field::Kind::size:
        return in_range(field, read_size(written));
      case Field::Kind::choice:
        return read_choice(field, written);
      case Field::Kind::object:
        if (written.is_string() && !field.shorthand.empty()) {
          return read_object(field, {{field.shorthand, written}}, pointer);
        }
        return read_object(field, written, pointer);
      case Field::Kind::list:
        return read_list(field, written, pointer);
      case Field::Kind::map:
        return read_map(written, pointer);
      case Field::Kind::environment:
        return read_environment(written, pointer);
      case Field::Kind::ignored:
        break;
    }
    return nullptr;
  }

  static const Json& plain_text(const Json& written) {
    if (text_of(written).find('\0') != std::string::npos) throw Fault{"Text cannot hold a NUL character."};
    return written;
  }

  static Json in_range(const Field& field, Json value) {
    const auto amount = value.get<long double>();
    if (amount < field.least) throw Fault{fmt::format("Must be at least {}.", field.least)};
    if (amount > field.most) throw Fault{fmt::format("Must be at most {}.", field.most)};
    return value;
  }

  Json read_duration(const Json& written) const {
    if (written.is_number_integer()) {
      // Whoever writes `"StopGracePeriod": 30` means seconds, and would get a kill at once.
      if (strict() && written > 0 && written < 1000) {
        throw Fault{
            fmt::format("A number counts nanoseconds here. For seconds, write \"{}s\".", dump(written))};
      }
      return written;
    }
    const auto duration = parse_duration(text_of(written));
    if (!duration) throw Fault{R"(Expected a duration such as "10s" or "1m30s", or whole nanoseconds.)"};
    return duration->count();
  }

  static Json read_size(const Json& written) {
    if (written.is_number_integer()) return written;
    const auto size = parse_size(text_of(written));
    if (!size) throw Fault{R"(Expected a size such as "512M" or "2G", or whole bytes.)"};
    return *size;
  }

  static Json read_choice(const Field& field, const Json& written) {
    expect(written.is_string(), "one of " + join(field.choices), written);
    const std::string& word = text_of(written);
    if (word.empty()) return word;
    for (const std::string& choice : field.choices) {
      if (equal_ignoring_case(choice, word)) return choice;
    }
    throw Fault{fmt::format("Expected one of {}, but found {}.{}", join(field.choices), quote(word),
                            suggestion(word, field.choices))};
  }

  std::string unknown_field(const Field& parent, const std::string& name) const {
    std::vector<std::string> known;
    known.reserve(parent.members.size());
    for (const Field& member : parent.members) known.push_back(member.name);
    std::vector<std::string> places;
    find_places(parent, name, "", places);
    std::string hint = places.empty() ? suggestion(name, known) : "";
    if (hint.empty()) {
      if (places.empty()) find_places(root_, name, "", places);
      // A test has a container's fields too, but is rarely what was meant.
      if (places.size() > 1) {
        std::erase_if(places, [](const std::string& place) { return place.starts_with("Test."); });
      }
      hint = places.empty()
                 ? " Known here: " + join(known) + "."
                 : " It belongs at " + *std::ranges::min_element(places, {}, &std::string::size) + ".";
    }
    return "Unknown field " + quote(name) + "." + hint;
  }

  Json read_object(const Field& field, const Json& written, const std::string& pointer) {
    expect(written.is_object(), "an object", written);
    Json result = Json::object();
    std::vector<const Field*> met;
    for (const auto& [name, content] : written.items()) {
      const Field* member = field.member(name);
      const std::string place = strict() ? child_pointer(pointer, name) : "";
      if (member == nullptr) {
        if (!strict() || name == "$schema") continue;
        throw Error{Code::invalid, unknown_field(field, name), place};
      }
      if (strict() && std::ranges::count(met, member) > 0) {
        throw Error{Code::invalid, member->name + " stands twice, in different letter case.", place};
      }
      met.push_back(member);
      if (content.is_null()) continue;
      Json value = read(*member, content, place);
      if (value.is_null() || value == member->implied || (is_zero(value) && !member->keeps_zero)) continue;
      result[member->name] = std::move(value);
    }
    for (const Field& member : field.members) {
      if (strict() && member.required && !result.contains(member.name)) {
        throw Fault{member.name + " is missing."};
      }
    }
    return result;
  }

  Json read_list(const Field& field, const Json& written, const std::string& pointer) {
    expect(written.is_array(), "an array", written);
    Json result = Json::array();
    for (const Json& element : written) {
      result.push_back(read(field.members[0], element, fmt::format("{}/{}", pointer, result.size())));
    }
    if (field.unordered) std::sort(result.begin(), result.end());
    return result;
  }

  Json read_map(const Json& written, const std::string& pointer) {
    static const Field text = fields::text();
    expect(written.is_object(), "an object of strings", written);
    Json result = Json::object();
    for (const auto& [name, content] : written.items()) {
      if (name.empty()) throw Fault{"A name is empty."};
      // A fraction has lost its spelling (1.10), so it must be quoted.
      const bool exact = content.is_number_integer() || content.is_boolean();
      result[name] = exact ? Json(dump(content)) : read(text, content, child_pointer(pointer, name));
    }
    return result;
  }

  Json read_environment(const Json& written, const std::string& pointer) {
    static const Field entries = fields::texts("");
    Json list = Json::array();
    if (written.is_object()) {
      const Json variables = read_map(written, pointer);
      for (const auto& [name, value] : variables.items()) {
        if (contains(name, "=")) throw Fault{"A variable's name cannot hold \"=\"."};
        list.push_back(plain_text(name + "=" + text_of(value)));
      }
    } else {
      list = read_list(entries, written, pointer);
    }
    std::map<std::string, Json> by_name;
    for (std::size_t i = 0; i < list.size(); ++i) {
      const std::string name = variable_name(list[i]);
      if (strict() && name.empty()) {
        throw Error{Code::invalid, "Expected NAME=value, but the name is empty.",
                    fmt::format("{}/{}", pointer, i)};
      }
      if (!by_name.insert_or_assign(name, list[i]).second && strict()) {
        warnings_->push_back("Env sets " + quote(name) + " more than once; the last value counts.");
      }
    }
    list.clear();
    for (auto& [name, entry] : by_name) list.push_back(std::move(entry));
    return list;
  }

  const Field& root_;
  std::vector<std::string>* warnings_;
};

}  // namespace

Result<Json> normalise(const Field& schema, const Json& written, std::vector<std::string>& warnings) {
  try {
    return Walker(schema, &warnings).read(schema, written, "");
  } catch (const Error& error) {
    return error;
  }
}

Json normalise_observed(const Field& schema, const Json& observed) {
  return Walker(schema, nullptr).read(schema, observed, "");
}

std::string unsupported_field(const Field& schema, const Json& normal, int api) {
  if (schema.since_api > api) return fmt::format("{} needs Engine API 1.{}", schema.name, schema.since_api);
  if (schema.kind != Field::Kind::object && schema.kind != Field::Kind::list) return {};
  for (const auto& [name, value] : normal.items()) {
    const Field* member = schema.kind == Field::Kind::list ? schema.members.data() : schema.member(name);
    if (member == nullptr) continue;
    if (std::string found = unsupported_field(*member, value, api); !found.empty()) return found;
  }
  return {};
}

}  // namespace af::spec
