#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/loop.hpp"

namespace af {

/// Go's notation, as Docker has it: `10s`, `1m30s`, `1.5h`, `0`.
std::optional<Duration> parse_duration(std::string_view text);
/// The same, or whole days such as `90d`.
std::optional<Duration> parse_long_duration(std::string_view text);
std::string format_duration(Duration duration);

/// Docker's notation, in powers of 1024: `512M`, `1.5gb`, `64KiB`, `100`.
std::optional<std::int64_t> parse_size(std::string_view text);

/// RFC 3339, as the time since 1970.
std::optional<Duration> parse_timestamp(std::string_view text);
/// RFC 3339 in UTC, to the millisecond.
std::string format_time(Time time);
/// The reverse of `format_time`; 1970 for anything that is no time.
Time parse_time(std::string_view text);

}  // namespace af
