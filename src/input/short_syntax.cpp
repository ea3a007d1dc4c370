#include "input/short_syntax.hpp"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/text.hpp"

namespace af::input {
namespace {

struct PortRange {
  int first = 0;
  int count = 1;
};

std::optional<PortRange> parse_range(std::string_view text) {
  const std::size_t dash = text.find('-');
  const auto first = parse_number<std::uint16_t>(text.substr(0, dash));
  const auto last =
      dash == std::string_view::npos ? first : parse_number<std::uint16_t>(text.substr(dash + 1));
  if (!first || !last || *last < *first) return std::nullopt;
  return PortRange{*first, *last - *first + 1};
}

/// Removes and returns what follows the last colon, or everything.
std::string_view take_last_field(std::string_view& text) {
  const std::size_t colon = text.rfind(':');
  const std::string_view field = text.substr(colon + 1);
  text = text.substr(0, colon == std::string_view::npos ? 0 : colon);
  return field;
}

bool is_drive_letter(std::string_view text) {
  return text.size() == 1 && std::isalpha(static_cast<unsigned char>(text[0])) != 0;
}

/// Splits at each colon but that of a drive. Unlike in Docker, `v:/data` is a volume called `v`.
std::vector<std::string> mount_fields(const std::string& text) {
  const std::vector<std::string> parts = split(text, ':');
  std::vector<std::string> fields;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const bool after_letter = !fields.empty() && is_drive_letter(fields.back());
    const bool path_follows =
        i + 1 < parts.size() && (contains(parts[i + 1], "/") || is_drive_letter(parts[i + 1]));
    if (after_letter && (parts[i].starts_with('\\') || fields.size() > 1 || path_follows)) {
      fields.back() += ":" + parts[i];
    } else {
      fields.push_back(parts[i]);
    }
  }
  return fields;
}

void set_mount_option(Node& mount, const std::string& option, Report& report) {
  static const std::vector<std::string> propagations = {"private", "rprivate", "shared",
                                                        "rshared", "slave",    "rslave"};
  if (option == "ro" || option == "rw") {
    mount.put("read_only", mount.scalar(option == "ro" ? "true" : "false"));
  } else if (option == "nocopy") {
    mount.put("volume.nocopy", mount.scalar("true"));
  } else if (std::ranges::count(propagations, option) > 0) {
    mount.put("bind.propagation", mount.scalar(option));
  } else {
    report.warn(mount.place, "Swarm cannot honour the option " + quote(option) + "; it is left out.");
  }
}

}  // namespace

std::vector<Node> expand_ports(const Node& text, Report& report) {
  const std::size_t slash = text.text.find('/');
  std::string_view rest = std::string_view(text.text).substr(0, slash);
  const auto target = parse_range(take_last_field(rest));
  const std::string_view outer = take_last_field(rest);
  const auto published = outer.empty() ? PortRange{} : parse_range(outer);
  if (!target || !published || !is_word(rest, ".:[]") || parse_number<int>(rest)) {
    text.place.refuse(quote(text.text) + " is no port: expected [PUBLISHED:]TARGET[/PROTOCOL], up to 65535.");
  }
  if (!outer.empty() && target->count > 1 && published->count != target->count) {
    text.place.refuse("The two ranges in " + quote(text.text) + " differ in length.");
  }
  if (!rest.empty() && rest != "0.0.0.0") {
    report.warn(text.place,
                "Swarm cannot honour the address " + quote(rest) + "; the port is open on every address.");
  }
  std::vector<Node> ports;
  for (int i = 0; i < std::max(target->count, published->count); ++i) {
    Node& port = ports.emplace_back(text.empty(Node::Type::map));
    port.add("target", text.scalar(std::to_string(target->first + i % target->count)));
    if (!outer.empty()) port.add("published", text.scalar(std::to_string(published->first + i)));
    if (slash != std::string::npos) port.add("protocol", text.scalar(text.text.substr(slash + 1)));
  }
  return ports;
}

Node expand_mount(const Node& text, Report& report) {
  const std::vector<std::string> fields = mount_fields(text.text);
  if (fields.size() > 3 || std::ranges::count(fields, "") > 0) {
    text.place.refuse(quote(text.text) + " is no volume: expected [SOURCE:]TARGET[:OPTIONS].");
  }
  Node mount = text.empty(Node::Type::map);
  const bool has_source = fields.size() > 1;
  const bool is_path = contains("./~", fields[0].substr(0, 1)) || is_windows_path(fields[0]);
  mount.add("type", text.scalar(has_source && is_path ? "bind" : "volume"));
  mount.add("target", text.scalar(fields[has_source ? 1 : 0]));
  if (has_source) mount.add("source", text.scalar(fields[0]));
  if (fields.size() == 3) {
    for (const std::string& option : split(fields[2], ',')) set_mount_option(mount, option, report);
  }
  return mount;
}

Node split_command(const Node& text, Report& report) {
  const std::string& line = text.text;
  if (contains(line, no_break_space)) {
    report.warn(text.place, "The command holds a no-break space, which does not separate words.");
  }
  Node words = text.empty(Node::Type::list);
  bool in_word = false;
  char open_quote = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (open_quote == 0 && (contains(" \t\r\n", {&c, 1}) || (c == '#' && !in_word))) {
      if (c == '#') i = std::min(line.find('\n', i), line.size());
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.children.push_back(text.scalar(""));
    if (c == '\\' && open_quote != '\'') {
      // Docker, unlike a shell, drops the backslash before any character, also within double quotes.
      if (++i == line.size()) text.place.refuse("The command ends in a backslash.");
      words.children.back().text += line[i];
    } else if (open_quote != 0 ? c == open_quote : c == '"' || c == '\'') {
      open_quote = open_quote != 0 ? '\0' : c;
    } else {
      words.children.back().text += c;
    }
  }
  if (open_quote != 0) text.place.refuse("A quote in the command is never closed.");
  return words;
}

Node hosts_line(const Node& text) {
  const std::size_t separator = text.text.find_first_of("=:");
  if (separator == std::string::npos) {
    text.place.refuse(quote(text.text) + " is no host: expected HOST:ADDRESS.");
  }
  std::string address = text.text.substr(separator + 1);
  if (address.starts_with('[') && address.ends_with(']')) address = address.substr(1, address.size() - 2);
  return text.scalar(address + " " + text.text.substr(0, separator));
}

bool is_windows_path(std::string_view path) {
  return path.starts_with("\\\\") ||
         (path.size() > 1 && path[1] == ':' && is_drive_letter(path.substr(0, 1)));
}

}  // namespace af::input
