#pragma once

#include "afctl/commands.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming): the library's name
class App;
}

namespace af::afctl {

using Command = std::function<Exit(const Arguments&)>;

/// Declares commands to CLI11. Each member adds flags to the command that was begun last. An empty value, as
/// from an unset variable, is an error rather than the same as none.
class Commands {
 public:
  Commands(Arguments& arguments, Command& chosen) : arguments_(arguments), chosen_(chosen) {}

  /// A word such as `topic`, which only holds commands.
  static CLI::App& group(CLI::App& parent, const std::string& name, const std::string& help);
  Commands& begin(CLI::App& parent, const std::string& name, const std::string& help, const Command& command);
  Commands& example(const std::string& lines);

  /// One without a dash is required, and one of the type `N` is a whole number.
  Commands& option(const std::string& name, std::string Arguments::*member, const std::string& type,
                   const std::string& help);
  Commands& flag(const std::string& name, bool Arguments::*member, const std::string& help);
  Commands& names(const std::string& label, const std::string& help, bool required);
  /// It may be given more than once, or with commas.
  Commands& repeated(const std::string& name, std::vector<std::string> Arguments::*member,
                     const std::string& help);
  Commands& assignments(const std::string& name, std::vector<std::string> Arguments::*member,
                        const std::string& help);
  /// One more word. Unlike `names`, it is never read as a list, as CLI11 would read `[1,2]`.
  Commands& word(const std::string& label, const std::string& help);
  Commands& files(const std::string& help, bool required);

  // command_table.cpp: flags that several commands share.
  Commands& spec_files();
  Commands& timeout();
  Commands& waits_until_gone();
  Commands& waits();

 private:
  Arguments& arguments_;
  Command& chosen_;
  CLI::App* app_ = nullptr;
};

/// command_table.cpp: every command, with its flags and help.
void declare_commands(CLI::App& app, Commands& commands);

/// Parses the command line, and runs the command.
int run(int argc, char** argv);

}  // namespace af::afctl
