#pragma once

#include <map>
#include <string>
#include <utility>

#include "input/load.hpp"
#include "input/report.hpp"

namespace af::input {

/// Checks documents, each by itself and against those before it.
class DocumentChecker {
 public:
  /// `stack` is a valid name, or empty.
  DocumentChecker(std::string stack, Report& report) : stack_(std::move(stack)), report_(report) {}

  /// Throws `Error`.
  Loaded check(const Node& document);

 private:
  std::string stack_;
  Report& report_;
  std::map<std::pair<spec::Kind, std::string>, Place> declared_;
};

}  // namespace af::input
