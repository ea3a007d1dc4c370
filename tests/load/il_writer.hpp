#pragma once

#include "af/il.hpp"
#include "audience.hpp"

namespace af::load {

/// Is the audience's writer, through a connection of its own. The place is a topic.
inline void perform_through_library(Audience& audience) {
  Il il;
  il.list(audience.place, {.limit = 0}).value();
  audience.perform([&](const std::string& value) {
    il.put(audience.place, "watched", value, [&](const Result<Commit>& commit) {
      if (!commit) audience.fail();
    });
  });
}

}  // namespace af::load
