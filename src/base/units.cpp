#include "base/units.hpp"

#include <fmt/chrono.h>

#include <cmath>
#include <ctime>
#include <map>

#include "base/text.hpp"

namespace af {
namespace {

constexpr std::string_view decimal_characters = "0123456789.";
constexpr long double largest_amount = 9e18L;

std::optional<long double> take_decimal(std::string_view& text) {
  return parse_number<long double>(take_front(text, text.find_first_not_of(decimal_characters)));
}

}  // namespace

std::optional<Duration> parse_duration(std::string_view text) {
  static const std::map<std::string_view, long double> units = {
      {"ns", 1}, {"us", 1e3L}, {"µs", 1e3L}, {"ms", 1e6L}, {"s", 1e9L}, {"m", 60e9L}, {"h", 3600e9L}};
  if (text == "0") return Duration{};
  long double total = 0;
  do {
    const auto amount = take_decimal(text);
    const auto unit = units.find(trim(take_front(text, text.find_first_of(decimal_characters))));
    if (!amount || unit == units.end()) return std::nullopt;
    total += *amount * unit->second;
  } while (!text.empty());
  if (total > largest_amount) return std::nullopt;
  return Duration{std::llround(total)};
}

std::optional<Duration> parse_long_duration(std::string_view text) {
  const auto days =
      text.ends_with('d') ? parse_number<std::uint16_t>(text.substr(0, text.size() - 1)) : std::nullopt;
  return days ? std::chrono::days(*days) : parse_duration(text);
}

std::string format_duration(Duration duration) {
  using namespace std::chrono_literals;
  if (duration > 0s && duration < 1s) return fmt::format("{:g}ms", duration / 1.0ms);
  std::string text;
  if (duration >= 1h) text += fmt::format("{}h", duration / 1h);
  if (duration % 1h >= 1min) text += fmt::format("{}m", duration % 1h / 1min);
  if (text.empty() || duration % 1min > 0s) text += fmt::format("{:g}s", duration % 1min / 1.0s);
  return text;
}

std::optional<std::int64_t> parse_size(std::string_view text) {
  auto amount = take_decimal(text);
  if (!amount) return std::nullopt;
  const std::string unit = lower(trim(text));
  if (!unit.empty() && unit != "b") {
    const std::size_t power = std::string_view("kmgtp").find(unit[0]);
    const std::string rest = unit.substr(1);
    if (power == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "i" || rest == "ib")) {
      return std::nullopt;
    }
    *amount = std::ldexp(*amount, 10 * static_cast<int>(power + 1));
  }
  if (*amount > largest_amount) return std::nullopt;
  return static_cast<std::int64_t>(*amount);
}

std::optional<Duration> parse_timestamp(std::string_view text) {
  const std::string terminated(text);
  std::tm parts{};
  const char* after_seconds = strptime(terminated.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  // Nanoseconds since 1970 run out in 2262, and Go writes the year 1 for "never".
  if (after_seconds == nullptr || parts.tm_year < 70 || parts.tm_year > 360) return std::nullopt;
  std::string_view rest = after_seconds;
  const long double fraction = rest.starts_with('.') ? take_decimal(rest).value_or(0) : 0;
  std::tm zone{};
  const char* end = strptime(terminated.c_str() + terminated.size() - rest.size(), "%z", &zone);
  if (end == nullptr || *end != '\0') return std::nullopt;
  return std::chrono::seconds(timegm(&parts) - zone.tm_gmtoff) + Duration(std::llround(fraction * 1e9L));
}

std::string format_time(Time time) {
  const auto milliseconds = time.time_since_epoch().count();
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", fmt::gmtime(milliseconds / 1000), milliseconds % 1000);
}

Time parse_time(std::string_view text) {
  return Time(std::chrono::floor<Time::duration>(parse_timestamp(text).value_or(Duration{})));
}

}  // namespace af
