#include "model/command.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"

namespace af::model {
namespace {

constexpr std::size_t longest_object = 600;
constexpr std::size_t longest_attribute = 200;

/// A string, or a whole number as its digits.
std::optional<std::string> name_in(std::string_view text, std::size_t longest) {
  if (text.size() > 6 * longest + 2) return std::nullopt;
  const Json value = json_of(text);
  const std::string name = value.is_number_integer() ? dump(value) : text_of(value);
  if (name.empty() || name.size() > longest || has_control_character(name)) return std::nullopt;
  return name;
}

}  // namespace

std::string Command::target() const {
  return object + (kind == Kind::set ? "//=" + attribute : kind == Kind::create ? "//+" : "//-");
}

std::string beneath(const std::string& object) {
  return object + "/";
}

std::vector<std::string> deletions_of(std::string_view object) {
  std::vector<std::string> targets = {std::string(object) + "//-"};
  while (!object.empty()) {
    object = object.substr(0, object.rfind('/'));
    targets.push_back(std::string(object) + "//-");
  }
  return targets;
}

std::string describe_target(std::string_view target) {
  const std::size_t end = target.find("//");
  const std::string object(end == 0 ? "/" : target.substr(0, end));
  return target.substr(end).starts_with("//=") ? object + "#" + std::string(target.substr(end + 3)) : object;
}

std::string normal_object(std::string_view written) {
  std::string object;
  for (const std::string& step : split(written, '/')) {
    if (!step.empty()) object.append("/").append(step);
  }
  return object;
}

Result<Command> parse_command(std::string_view text) {
  Command command{.text = std::string(text)};
  std::optional<std::string> object;
  for (const RawMember& member : text.starts_with('{') ? raw_members(text) : std::vector<RawMember>{}) {
    const auto wrong = [&](const std::string& why) {
      return Error{Code::invalid, why, child_pointer("", member.name)};
    };
    if (member.name == "value") {
      command.value = member.text;
    } else if (member.name == "objectRef") {
      object = name_in(member.text, longest_object);
      if (!object) {
        return wrong(
            fmt::format("Expected a path such as \"/trips/42\", of up to {} bytes.", longest_object));
      }
    } else if (member.name == "attributeId") {
      command.attribute = name_in(member.text, longest_attribute).value_or("");
      if (command.attribute.empty()) {
        return wrong(fmt::format("Expected a whole number, or a name of up to {} bytes.", longest_attribute));
      }
    } else if (member.name == "op") {
      const std::string word = lower(name_in(member.text, longest_attribute).value_or(""));
      if (word != "set" && word != "create" && word != "delete") {
        return wrong("Expected set, create or delete.");
      }
      command.kind = word == "set"      ? Command::Kind::set
                     : word == "create" ? Command::Kind::create
                                        : Command::Kind::erase;
    } else {
      return wrong("Unknown field " + quote(member.name) + "." +
                   suggestion(member.name, {"objectRef", "attributeId", "value", "op"}));
    }
  }
  if (!object) return Error{Code::invalid, "A command is an object that has an objectRef."};
  const bool sets = command.kind == Command::Kind::set;
  if (sets == command.attribute.empty() || sets == command.value.empty()) {
    return Error{Code::invalid, "A command has an attributeId and a value, or else the op create or delete."};
  }
  command.object = normal_object(*object);
  return command;
}

Result<std::vector<Command>> parse_commands(std::string_view change_set) {
  std::vector<RawMember> written;
  for (const RawMember& member : raw_members(change_set)) {
    if (member.name == "commands" && member.text.starts_with('[')) {
      written = raw_members(member.text, most_commands + 1);
    }
  }
  if (written.empty() || written.size() > most_commands) {
    return Error{Code::invalid, fmt::format("Expected an array of 1 to {} commands.", most_commands),
                 "/commands"};
  }
  std::vector<Command> commands;
  for (const RawMember& each : written) {
    auto command = parse_command(each.text);
    if (!command) {
      return Error{Code::invalid, command.error().message,
                   fmt::format("/commands/{}{}", commands.size(), command.error().pointer)};
    }
    commands.push_back(std::move(*command));
  }
  return commands;
}

}  // namespace af::model
