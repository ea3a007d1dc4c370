#pragma once

#include <string>
#include <string_view>
#include <vector>

// Everything that afctl prints passes through here, where it is made harmless to a terminal.
namespace af::afctl {

/// One line each; a line break inside is shown, not obeyed.
void print(std::string_view line);
void print_note(std::string_view line);
/// JSON text as it is, but that control characters are escaped.
void print_json(std::string_view text);

/// The first row is the heading.
using Table = std::vector<std::vector<std::string>>;
std::vector<std::string> table_lines(const Table& rows);
void print_table(const Table& rows, std::string_view indent = {});

/// A block of lines on a terminal that is redrawn in place.
class LiveBlock {
 public:
  /// False unless standard output is a terminal that can move its cursor.
  static bool is_possible();
  void draw(const std::vector<std::string>& lines);

 private:
  std::size_t height_ = 0;
};

}  // namespace af::afctl
