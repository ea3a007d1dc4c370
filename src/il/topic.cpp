#include "il/topic.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"

namespace af::il {
namespace {

constexpr std::size_t longest_topic_name = 200;

/// Sets one field, or says what is wrong with it.
std::string set_config_field(TopicConfig& config, const std::string& field, const Json& value) {
  static const std::vector<std::string> fields = {"name",     "durability", "dataType", "keyField",
                                                  "requests", "typeFile",   "owner"};
  const std::string known = lower(field);
  const std::string word = lower(text_of(value));
  std::string* const text = known == "name"       ? &config.name
                            : known == "keyfield" ? &config.key_field
                            : known == "datatype" ? &config.type
                            : known == "typefile" ? &config.type_file
                            : known == "owner"    ? &config.owner
                                                  : nullptr;
  if (text != nullptr) {
    if (!value.is_string()) return "Expected a string.";
    *text = known == "datatype" && word == "json" ? "" : text_of(value);
  } else if (known == "durability") {
    if (word != "persistent" && word != "volatile") return "Expected PERSISTENT or VOLATILE.";
    config.persistent = word == "persistent";
  } else if (known == "requests") {
    if (!value.is_boolean()) return "Expected true or false.";
    config.requests = value == true;
  } else {
    return "Unknown field " + quote(field) + "." + suggestion(field, fields);
  }
  return {};
}

}  // namespace

bool is_framework_name(const std::string& name) {
  return std::ranges::any_of(std::array<std::string_view, 2>{"AF", "internal"}, [&](std::string_view prefix) {
    return name.starts_with(prefix) && std::isupper(static_cast<unsigned char>(name[prefix.size()])) != 0;
  });
}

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
  if (config.type.empty() && !config.type_file.empty()) {
    return Error{Code::invalid, "A typeFile needs a message as dataType.", "/typeFile"};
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
  const auto optional = [](const char* field, const std::string& text) {
    return text.empty() ? "" : fmt::format(R"(,"{}":{})", field, json_string(text));
  };
  return fmt::format(R"({{"name":"{}","durability":"{}","dataType":{}{}{},"requests":{}{}}})", config.name,
                     config.persistent ? "PERSISTENT" : "VOLATILE",
                     json_string(config.type.empty() ? "json" : config.type),
                     optional("typeFile", config.type_file), optional("keyField", config.key_field),
                     config.requests, optional("owner", config.owner));
}

}  // namespace af::il
