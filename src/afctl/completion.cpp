#include "afctl/completion.hpp"

#include <CLI/CLI.hpp>

#include "afctl/api.hpp"
#include "base/text.hpp"

namespace af::afctl {
namespace {

constexpr const char* for_bash = R"sh(_afctl() {
  mapfile -t COMPREPLY < <("${COMP_WORDS[0]}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _afctl afctl)sh";

constexpr const char* for_zsh = R"sh(#compdef afctl
_afctl() {
  local -a found
  found=(${(f)"$(${words[1]} __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _afctl ]]; then _afctl "$@"; else compdef _afctl afctl; fi)sh";

constexpr const char* for_fish =
    R"sh(complete -c afctl -a '(set -l last (commandline -ct); afctl __complete (commandline -opc)[2..] "$last" 2>/dev/null)')sh";

std::vector<std::string> keys_of(const char* topic) {
  try {
    return texts_of(Json::parse(
        call({.method = "GET", .path = path_of({topic, "keys"}), .silence = std::chrono::seconds(1)}).body));
  } catch (const Stop&) {
    return {};
  }
}

std::vector<std::string> candidates(const CLI::App& app, const CLI::App& command, const std::string& before,
                                    const std::string& begun) {
  std::vector<std::string> found;
  if (before == "-o" || before == "--output") return {"json", "text"};
  if (const CLI::Option* flag = command.get_option_no_throw(before);
      before.starts_with('-') && flag != nullptr && flag->get_items_expected_max() > 0) {
    return {};
  }
  if (begun.starts_with('-')) {
    for (const CLI::App* owner : {&app, &command}) {
      for (const CLI::Option* option : owner->get_options()) {
        for (const std::string& name : option->get_lnames()) found.push_back("--" + name);
      }
    }
    return found;
  }
  for (const CLI::App* each : command.get_subcommands({})) found.push_back(each->get_name());
  for (const CLI::Option* option : command.get_options()) {
    const std::string name = option->get_name();
    if (name == "SHELL") return {"bash", "fish", "zsh"};
    if (name == "TOPIC") return keys_of("internalTopics");
    if ((name == "NAME" || name == "SERVICE") && command.get_parent() == &app) {
      return keys_of("AFCurrentStates");
    }
  }
  return found;
}

}  // namespace

std::string completion_script(const std::string& shell) {
  if (shell == "bash") return for_bash;
  if (shell == "zsh") return for_zsh;
  if (shell == "fish") return for_fish;
  throw Stop{Exit::bad_input,
             "There is completion for bash, zsh and fish, but not for " + quote(shell) + "."};
}

std::vector<std::string> completions(const CLI::App& app, const std::vector<std::string>& words) {
  const CLI::App* command = &app;
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    const auto named =
        command->get_subcommands([&](const CLI::App* each) { return each->get_name() == words[i]; });
    if (!named.empty()) command = named[0];
  }
  const std::string begun = words.empty() ? "" : words.back();
  std::vector<std::string> found =
      candidates(app, *command, words.size() > 1 ? words[words.size() - 2] : "", begun);
  // A shell puts these on the command line as they are.
  std::erase_if(found,
                [&](const std::string& each) { return !each.starts_with(begun) || !is_word(each, "-_."); });
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

}  // namespace af::afctl
