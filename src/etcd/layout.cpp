#include "etcd/layout.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace af::etcd {
namespace {

/// The position at the start of a line, and the `count` words after it.
std::pair<Position, std::vector<std::string>> parse_line(std::string_view line, std::size_t count) {
  std::vector<std::string> words = split(line, ' ');
  const auto position =
      words.size() == 3 + count ? parse_position(join({words[0], words[1], words[2]}, " ")) : std::nullopt;
  if (!position) throw std::runtime_error("a record is damaged");
  return {*position, {words.begin() + 3, words.end()}};
}

std::uint64_t number_in(const std::string& word) {
  const auto number = parse_number<std::uint64_t>(word);
  if (!number) throw std::runtime_error("a record is damaged");
  return *number;
}

}  // namespace

std::string to_text(const Position& position) {
  return fmt::format("{:020} {} {}", position.head, position.epoch, position.stamp);
}

std::optional<Position> parse_position(std::string_view text) {
  const std::vector<std::string> words = split(text, ' ');
  if (words.size() != 3) return std::nullopt;
  const auto head = parse_number<Revision>(words[0]);
  const auto epoch = parse_number<std::uint64_t>(words[1]);
  return head && epoch ? std::optional(Position{*epoch, *head, words[2]}) : std::nullopt;
}

std::string to_text(const Record& record) {
  return fmt::format("{} {} {} {}\n", to_text(record.position), record.previous, record.node, record.chunks)
      .append(record.chunks == 0 ? record.batch : std::string_view());
}

Record parse_record(std::string text) {
  const std::size_t end = text.find('\n');
  auto [position, words] = parse_line(std::string_view(text).substr(0, end), 3);
  text.erase(0, end + 1);
  return {std::move(position), words[0], words[1], number_in(words[2]), std::move(text)};
}

std::string to_text(const Manifest& manifest) {
  return fmt::format("{} {} {} {}", to_text(manifest.position), manifest.time.time_since_epoch().count(),
                     manifest.history_floor, manifest.pieces);
}

Manifest parse_manifest(std::string_view text) {
  auto [position, words] = parse_line(text, 3);
  return {std::move(position), Time(Time::duration(number_in(words[0]))), number_in(words[1]),
          number_in(words[2])};
}

std::string Layout::numbered(std::string_view sort, Revision head) const {
  return fmt::format("{}{}{:020}", prefix_, sort, head);
}

std::string Layout::folder(std::string_view sort, const Position& position) const {
  return fmt::format("{}/{}/", numbered(sort, position.head), position.stamp);
}

std::string Layout::chunk(const Position& position, std::size_t number) const {
  return fmt::format("{}{:06}", folder("chunks/", position), number);
}

std::string Layout::piece(const Position& position, std::uint64_t number, std::size_t chunk) const {
  return fmt::format("{}{:012}/{:06}", folder("pieces/", position), number, chunk);
}

}  // namespace af::etcd
