#include "afd/logging.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include "base/json.hpp"
#include "base/units.hpp"

namespace af::afd {
namespace {

class JsonLines final : public spdlog::formatter {
 public:
  void format(const spdlog::details::log_msg& line, spdlog::memory_buf_t& out) override {
    fmt::format_to(std::back_inserter(out), "{{\"time\":\"{}\",\"level\":\"{}\",\"message\":{}}}\n",
                   format_time(std::chrono::floor<Time::duration>(line.time)),
                   spdlog::level::to_string_view(line.level),
                   json_string({line.payload.data(), line.payload.size()}));
  }
  std::unique_ptr<formatter> clone() const override { return std::make_unique<JsonLines>(); }
};

}  // namespace

void set_up_logging(const Settings& settings) {
  spdlog::set_default_logger(spdlog::stderr_color_mt("afd"));
  spdlog::set_level(spdlog::level::from_str(settings.log_level));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v", spdlog::pattern_time_type::utc);
  if (settings.log_format == "json") spdlog::set_formatter(std::make_unique<JsonLines>());
}

}  // namespace af::afd
