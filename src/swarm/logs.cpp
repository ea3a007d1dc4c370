#include "swarm/logs.hpp"

#include <boost/endian/conversion.hpp>

#include "base/units.hpp"

namespace af::swarm {
namespace {

constexpr std::size_t frame_header = 8;
/// Docker cuts lines at 16 KiB itself, so this only bounds a terminal that never ends its line.
constexpr std::size_t longest_line = 64 << 10;

LogLine parse_line(std::string_view text, bool is_error) {
  while (text.ends_with('\n') || text.ends_with('\r')) text.remove_suffix(1);
  const std::string_view stamp = text.substr(0, text.find(' '));
  const auto time = parse_timestamp(stamp);
  if (time) text.remove_prefix(std::min(text.size(), stamp.size() + 1));
  return {time.value_or(Duration{}), is_error, std::string(text)};
}

}  // namespace

std::vector<LogLine> LogDecoder::feed(std::string_view bytes) {
  unread_ += bytes;
  std::string_view rest = unread_;
  std::vector<LogLine> lines;
  while (framed_ && rest.size() >= frame_header) {
    const std::size_t size =
        boost::endian::load_big_u32(reinterpret_cast<const unsigned char*>(rest.data()) + 4);
    if (rest.size() < frame_header + size) break;
    lines.push_back(parse_line(rest.substr(frame_header, size), rest[0] != 1));
    rest.remove_prefix(frame_header + size);
  }
  while (!framed_ && (rest.find('\n') != std::string_view::npos || rest.size() > longest_line)) {
    const std::size_t size = std::min(rest.find('\n'), longest_line) + 1;
    lines.push_back(parse_line(rest.substr(0, size), false));
    rest.remove_prefix(size);
  }
  unread_.erase(0, unread_.size() - rest.size());
  return lines;
}

}  // namespace af::swarm
