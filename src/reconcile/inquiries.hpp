#pragma once

#include <functional>
#include <string>
#include <vector>

#include "reconcile/decide.hpp"
#include "swarm/engine.hpp"

// The actions that only read. Neither fails: what cannot be found out holds nothing up.
namespace af::reconcile {

/// Gives why the image is known to be missing, or nothing.
void check_image(swarm::Engine& engine, const CheckImage& check, std::function<void(std::string)> done);

/// Gives the last lines, made printable. Dropping the handle ends the reading.
[[nodiscard]] Handle read_last_lines(Loop& loop, swarm::Engine& engine, const swarm::Task& task,
                                     std::function<void(std::vector<std::string>)> done);

}  // namespace af::reconcile
