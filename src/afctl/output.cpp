#include "afctl/output.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/files.hpp"
#include "base/text.hpp"

namespace af::afctl {
namespace {

void emit(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
}

}  // namespace

void print(std::string_view line) {
  emit(stdout, printable(line) + '\n');
}

void print_note(std::string_view line) {
  std::fflush(stdout);
  emit(stderr, printable(line) + '\n');
}

void print_json(std::string_view text) {
  // JSON escapes the ASCII controls itself, but lets DEL and U+0080 to U+009F stand, in strings only.
  const auto is_suspect = [](char c) { return c == '\r' || c == '\x7f' || c == '\xc2'; };
  for (text = trim(text); !text.empty();) {
    const auto plain = static_cast<std::size_t>(std::ranges::find_if(text, is_suspect) - text.begin());
    emit(stdout, text.substr(0, plain));
    const std::string_view suspect = text.substr(plain, text.substr(plain).starts_with('\xc2') ? 2 : 1);
    text.remove_prefix(plain + suspect.size());
    if (suspect.empty() || suspect == "\r") continue;
    const auto code = static_cast<unsigned char>(suspect.back());
    emit(stdout, code < 0xa0 ? fmt::format("\\u{:04x}", code) : std::string(suspect));
  }
  emit(stdout, "\n");
}

std::vector<std::string> table_lines(const Table& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {
      widths[i] = std::max(widths[i], printable(row[i]).size());
    }
  }
  std::vector<std::string> lines;
  for (const auto& row : rows) {
    std::string& line = lines.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += i + 1 < row.size() ? fmt::format("{:{}}", printable(row[i]), widths[i] + 2) : printable(row[i]);
    }
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

void print_table(const Table& rows, std::string_view indent) {
  for (const std::string& line : table_lines(rows)) print(std::string(indent).append(line));
}

bool LiveBlock::is_possible() {
  return isatty(STDOUT_FILENO) == 1 && environment("TERM", "dumb") != "dumb" && environment("CI").empty();
}

void LiveBlock::draw(const std::vector<std::string>& lines) {
  winsize size{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  // What has scrolled off cannot be redrawn, and a wrapped line would put the count of lines out.
  const std::size_t room = size.ws_row > 3 ? size.ws_row - 2 : 22;
  const std::size_t width = size.ws_col > 1 ? size.ws_col - 1 : 79;
  std::string frame = height_ > 0 ? fmt::format("\x1b[{}F\x1b[J", height_) : "";
  height_ = std::min(lines.size(), room);
  for (std::size_t i = 0; i < height_; ++i) {
    const bool is_cut = i + 1 == room && lines.size() > room;
    frame += fmt::format(
        "{:.{}}\n", is_cut ? fmt::format("... and {} more", lines.size() - i) : printable(lines[i]), width);
  }
  emit(stdout, frame);
  std::fflush(stdout);
}

}  // namespace af::afctl
