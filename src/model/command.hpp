#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "af/result.hpp"

// The model that sandboxes hold: a tree of objects with attributes, and the commands that change it.
namespace af::model {

inline constexpr std::size_t most_commands = 10'000;

struct Command {
  enum class Kind { set, create, erase };
  Kind kind = Kind::set;
  /// Such as `/trips/42`; empty for the top, which is written `/`.
  std::string object;
  std::string attribute;
  /// JSON, as written.
  std::string value;
  std::string text;

  /// What it overwrites, as a key. Those of an object and of all beneath it begin with `beneath(object)`.
  std::string target() const;
};

std::string beneath(const std::string& object);
/// The targets of the commands that would delete the object: its own, and those of all above it.
std::vector<std::string> deletions_of(std::string_view object);
/// For people, such as `/trips/42#delay`.
std::string describe_target(std::string_view target);

/// Without empty steps, and with a slash in front unless it is the top.
std::string normal_object(std::string_view written);
Result<Command> parse_command(std::string_view text);
/// Of a change set, which is checked JSON. The error's pointer is within that.
Result<std::vector<Command>> parse_commands(std::string_view change_set);

}  // namespace af::model
