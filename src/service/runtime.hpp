#pragma once

#include <functional>
#include <string>

#include "base/loop.hpp"

// What our managed services have in common: their settings, signals, log and health check.
namespace af::service {

/// A variable of the environment, whose name may be in any letter case.
std::string setting(std::string_view name, std::string otherwise = {});
/// Such as `90s`, `12h` or `7d`. Throws for anything else.
Duration duration_setting(std::string_view name, const std::string& otherwise);

Time now();

/// Tells `PROGRAM health`, which Docker runs in the container. An empty `trouble` means healthy. A service
/// that stops telling counts as unhealthy after a while.
void report_health(const std::string& trouble);

/// Waits up to a time for SIGINT or SIGTERM. Once one has come, it always returns true.
using AwaitSignal = std::function<bool(Duration)>;
/// Runs `serve` with a log and with those signals held back, or answers the argument `health`. Gives the exit
/// code.
int run(const std::string& program, bool checks_health, const std::function<void(const AwaitSignal&)>& serve);

}  // namespace af::service
