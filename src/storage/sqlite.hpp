#pragma once

#include <filesystem>
#include <memory>

#include "base/loop.hpp"
#include "il/identity.hpp"
#include "il/storage.hpp"

namespace af::storage {

/// The version of the file's layout, kept as its `user_version`. It also covers the values that the
/// reconciler keeps in its topics.
inline constexpr std::uint64_t sqlite_format = 1;

/// Keeps the IL in one SQLite file, which a thread of its own writes. Makes the file if there is none, with
/// the identity `if_new`. Throws if it cannot be opened or has a newer format, and then leaves it as it was.
std::unique_ptr<il::Storage> open_sqlite(Loop& loop, const std::filesystem::path& file,
                                         const il::Identity& if_new = {});

}  // namespace af::storage
