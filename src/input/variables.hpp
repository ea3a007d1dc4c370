#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "input/report.hpp"

// The variables of stack files. Messages name a variable, and never repeat a value.
namespace af::input {

class Variables {
 public:
  Variables(const std::map<std::string, std::string>& process, Report& report)
      : process_(process), report_(report) {}

  /// Adds the variables of a `.env` file, whose values may be quoted and may use other variables.
  void define(std::string_view file, std::string_view text);

  /// From the process, else from `.env`, else null.
  const std::string* find(const std::string& name) const;
  const std::string* find_in_process(const std::string& name) const;

  /// `text` with `$NAME`, `${NAME...}` and `$$` replaced. Throws `Error`.
  std::string expand(std::string_view text, const Place& place);

  /// Checks one use of a variable's value, and counts it against a limit on them all.
  const std::string& insert(const std::string& name, const std::string& value, const Place& place);

 private:
  class Expansion;

  /// Warns at the first place where it happens.
  void note_unset(const std::string& name, const Place& place);

  const std::map<std::string, std::string>& process_;
  Report& report_;
  std::map<std::string, std::string> defined_;
  std::set<std::string> noted_;
  std::size_t inserted_bytes_ = 0;
};

/// The map in an `env_file`, whose values Docker takes as they stand. A name without a value is null.
/// Its members have the place `named_at`, since they outlive `file`.
Node parse_env_file(std::string_view file, std::string_view text, const Place& named_at, Report& report);

}  // namespace af::input
