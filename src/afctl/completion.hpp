#pragma once

#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming): the library's name
class App;
}

namespace af::afctl {

/// For `bash`, `zsh` or `fish`. It asks `afctl __complete`, so it never goes out of date.
std::string completion_script(const std::string& shell);
/// What may stand in place of the last of `words`, which follow `afctl`. Nothing means a file.
std::vector<std::string> completions(const CLI::App& app, const std::vector<std::string>& words);

}  // namespace af::afctl
