#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "input/report.hpp"
#include "input/variables.hpp"

// Stack files become documents in three steps: each file to its long form, the long forms to one, and that
// to specs. Every node keeps its place in the stack file, so that a fault in a spec points there.
namespace af::input {

struct StackContext {
  std::string name;
  /// Absolute. Relative paths in every file start here.
  std::filesystem::path folder;
  bool with_contents = true;
  std::function<Result<std::string>(const std::filesystem::path&)> read;
  Variables& variables;
  Report& report;
};

bool is_stack_file(const Node& root);

/// The file with its keys checked, its variables and `env_file`s resolved, and every value in the long form
/// of its `Shape`. Faults go to the report.
Node long_form(Node file, const StackContext& context);

/// Lays one long form over another, as a later `-c` of `docker stack deploy` does.
void merge_stacks(Node& base, Node later);
/// Lays the members of one map over those of another. Of two with one name, the later counts.
void merge_members(Node& base, Node later);

/// The networks, configs, secrets and services of a long form, yet unchecked. Faults go to the report.
std::vector<Node> translate_stack(const Node& stack, const StackContext& context);

}  // namespace af::input
