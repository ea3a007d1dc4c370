#include "il/topic.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"

namespace af::il {
namespace {

constexpr std::size_t longest_topic_name = 200;

/// Sets one field, or says what is wrong with it.
std::string set_config_field(TopicConfig& config, const std::string& field, const Json& value) {
  static const std::vector<std::string> fields = {"name", "durability", "dataType", "keyField", "requests"};
  const std::string known = lower(field);
  const std::string word = lower(text_of(value));
  if (known == "name" || known == "keyfield") {
    if (!value.is_string()) return "Expected a string.";
    (known == "name" ? config.name : config.key_field) = text_of(value);
  } else if (known == "durability") {
    if (word != "persistent" && word != "volatile") return "Expected PERSISTENT or VOLATILE.";
    config.persistent = word == "persistent";
  } else if (known == "datatype") {
    if (word != "json") return "Expected \"json\".";
  } else if (known == "requests") {
    if (!value.is_boolean()) return "Expected true or false.";
    config.requests = value == true;
  } else {
    return "Unknown field " + quote(field) + "." + suggestion(field, fields);
  }
  return {};
}

}  // namespace

Result<TopicConfig> parse_topic_config(const std::string& key, std::string_view value) {
  const auto written = parse_json(value);
  if (!written) return written.error();
  if (!written->is_object()) return Error{Code::invalid, "A topic is described by an object, such as {}."};
  TopicConfig config{key};
  for (const auto& [field, content] : written->items()) {
    const std::string fault = content.is_null() ? "" : set_config_field(config, field, content);
    if (!fault.empty()) return Error{Code::invalid, fault, child_pointer("", field)};
  }
  if (!key.empty() && !equal_ignoring_case(key, config.name)) {
    return Error{Code::invalid,
                 fmt::format("The name is {}, but the key is {}.", quote(config.name), quote(key)), "/name"};
  }
  const std::string& name = config.name;
  if (name.empty() || name.size() > longest_topic_name || !is_word(name, "-_.") ||
      !is_word(name.substr(0, 1), "")) {
    return Error{Code::invalid,
                 fmt::format("{} is no topic name: use up to {} letters, digits and \"-_.\", and "
                             "begin with a letter or digit.",
                             quote(name), longest_topic_name)};
  }
  return config;
}

std::string to_text(const TopicConfig& config) {
  return fmt::format(R"({{"name":"{}","durability":"{}","dataType":"json",{}"requests":{}}})", config.name,
                     config.persistent ? "PERSISTENT" : "VOLATILE",
                     config.key_field.empty() ? "" : "\"keyField\":" + json_string(config.key_field) + ",",
                     config.requests);
}

bool matches(std::string_view pattern, std::string_view name) {
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == name;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  name.remove_prefix(star);
  pattern.remove_prefix(star + 1);
  // Taking the earliest place for each inner piece leaves the most room for the rest.
  for (std::size_t next = 0; (next = pattern.find('*')) != std::string_view::npos;) {
    const std::size_t found = name.find(pattern.substr(0, next));
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + next);
    pattern.remove_prefix(next + 1);
  }
  return name.ends_with(pattern);
}

}  // namespace af::il
