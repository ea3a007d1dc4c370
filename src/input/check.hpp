#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "input/load.hpp"
#include "input/node.hpp"

namespace af::input {

/// The messages for the user, each of one line that begins with its place.
struct Report {
  std::vector<std::string> errors;
  std::vector<std::string> warnings;

  void warn(const Place& place, std::string_view message) { warnings.push_back(place.say(message)); }

  /// Notes the `Error` that `step` throws, so that one faulty document does not hide the next.
  template <class Step>
  void attempt(const Step& step) {
    try {
      step();
    } catch (const Error& error) {
      errors.push_back(error.message);
    }
  }
};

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
