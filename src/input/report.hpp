#pragma once

#include <string>
#include <vector>

#include "input/node.hpp"

namespace af::input {

/// The messages for the user, each of one line that begins with its place.
struct Report {
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
  /// The warnings that may explain an error, and so are shown with it.
  std::vector<std::string> causes;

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

}  // namespace af::input
