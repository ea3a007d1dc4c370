#pragma once

#include <cstdint>
#include <filesystem>

#include "af/client.hpp"

// How afctl finds the data folder, and so the token, of an afd on the same machine.
namespace af {

inline constexpr std::uint16_t default_port = 7480;

/// Leaves a note for as long as the handle lives. Where none can be left, nothing happens.
[[nodiscard]] Handle announce_daemon(std::uint16_t port, const std::filesystem::path& data_folder);
/// Empty unless an afd that still runs has announced this port.
std::filesystem::path find_daemon(std::uint16_t port);

}  // namespace af
