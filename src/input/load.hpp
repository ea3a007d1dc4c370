#pragma once

#include <map>
#include <string>
#include <vector>

#include "af/result.hpp"
#include "spec/document.hpp"

// Reads what `-f` names: JSON and YAML documents, and stack files.
namespace af::input {

struct Request {
  /// Files, folders, or `-` for standard input.
  std::vector<std::string> paths;
  /// Set on every document. Stack files need it, since it prefixes their names.
  std::string stack;
  /// For interpolation in stack files. It wins over `.env`.
  std::map<std::string, std::string> environment;
  /// False leaves out the configs and secrets of stack files, and opens none of their files.
  bool with_contents = true;
};

struct Loaded {
  /// The JSON text to send: as written, but for `Stack`.
  std::string text;
  spec::Document document;
};

struct Input {
  std::vector<Loaded> documents;
  /// Each begins with `FILE:LINE:COLUMN: `.
  std::vector<std::string> warnings;
};

/// Reads and checks everything. The error's message has one line for each faulty document, which
/// begins with `FILE:LINE:COLUMN: `, and then one for each variable of a stack file that is not set.
Result<Input> load(const Request& request);

}  // namespace af::input
