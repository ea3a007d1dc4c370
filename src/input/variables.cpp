#include "input/variables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"

namespace af::input {
namespace {

constexpr std::size_t most_inserted_bytes = std::size_t{64} << 20;

bool skip(std::string_view& text, std::string_view prefix) {
  return text.starts_with(prefix) && !take_front(text, prefix.size()).empty();
}

void skip_blanks(std::string_view& text) {
  take_front(text, text.find_first_not_of(" \t"));
}

std::string take_name(std::string_view& text) {
  if (parse_number<int>(text.substr(0, 1))) return {};
  std::size_t length = 0;
  while (length < text.size() && is_word(text.substr(length, 1), "_")) ++length;
  return std::string(take_front(text, length));
}

/// A quoted value of `.env`, spelt for `Variables::expand`. It may span lines.
std::string take_quoted(std::string_view& text, const Place& place) {
  const std::string_view mark = take_front(text, 1);
  const bool literal = mark == "'";
  const std::string_view escaped = literal ? "'" : "\"\\nrt";
  const std::string_view meant = literal ? "'" : "\"\\\n\r\t";
  std::string value;
  while (!skip(text, mark)) {
    if (text.empty()) place.refuse("The quote is never closed.");
    if (skip(text, literal ? "$" : "\\$")) {
      value += "$$";
    } else if (text.size() > 1 && text[0] == '\\' && contains(escaped, text.substr(1, 1))) {
      value += meant[escaped.find(text[1])];
      text.remove_prefix(2);
    } else {
      value += take_front(text, 1);
    }
  }
  const std::string_view rest = trim(take_front(text, text.find('\n')));
  if (!rest.empty() && !rest.starts_with('#')) place.refuse("Only a comment may follow the closing quote.");
  return value;
}

/// What follows the `=` in `.env`, up to the end of the line.
std::string take_value(std::string_view& text, const Place& place) {
  std::string_view rest = text;
  skip_blanks(rest);
  if (rest.starts_with('"') || rest.starts_with('\'')) return take_quoted(text = rest, place);
  const std::string_view line = take_front(text, text.find('\n'));
  return std::string(trim(line.substr(0, std::min(line.find(" #"), line.find("\t#")))));
}

}  // namespace

/// One pass over one text. A branch that is not `live` is read only to find its end.
class Variables::Expansion {
 public:
  Expansion(Variables& variables, std::string_view text, const Place& place)
      : variables_(variables), rest_(text), place_(place) {}

  /// Up to the end of the text or, within `${`, up to its `}`.
  std::string read(int depth, bool live) {
    if (depth > max_nesting) {
      place_.refuse(fmt::format("Variables are nested more than {} deep.", max_nesting));
    }
    std::string result;
    for (int braces = 0; !rest_.empty();) {
      const char c = take_front(rest_, 1)[0];
      braces += static_cast<int>(c == '{') - static_cast<int>(c == '}');
      if (depth > 0 && braces < 0) return result;
      if (c != '$' || skip(rest_, "$")) {
        result += c;
      } else if (skip(rest_, "{")) {
        result += braced(depth, live);
      } else {
        const std::string name = take_name(rest_);
        result += name.empty() ? "$" : value_of(name, live);
      }
    }
    if (depth > 0) malformed();
    return result;
  }

 private:
  [[noreturn]] void malformed() const {
    place_.refuse(
        "Expected ${NAME}, ${NAME:-default}, ${NAME:+other} or ${NAME:?message}. For a plain $, write $$.");
  }

  std::string braced(int depth, bool live) {
    const std::string name = take_name(rest_);
    if (name.empty()) malformed();
    if (skip(rest_, "}")) return value_of(name, live);
    const bool empty_counts_as_unset = skip(rest_, ":");
    const std::string* value = variables_.find(name);
    const bool set = value != nullptr && !(empty_counts_as_unset && value->empty());
    if (skip(rest_, "+")) {
      std::string other = read(depth + 1, live && set);
      return set ? other : "";
    }
    const bool required = skip(rest_, "?");
    if (!required && !skip(rest_, "-")) malformed();
    std::string otherwise = read(depth + 1, live && !set && !required);
    if (set || !live) return value_of(name, live);
    if (!required) return otherwise;
    place_.refuse(fmt::format("The variable {} is {}{}", quote(name), value != nullptr ? "empty" : "not set",
                              otherwise.empty() ? "." : ": " + quote(otherwise)));
  }

  std::string value_of(const std::string& name, bool live) {
    if (!live) return {};
    const std::string* value = variables_.find(name);
    if (value == nullptr) {
      variables_.note_unset(name, place_);
      return {};
    }
    return variables_.insert(name, *value, place_);
  }

  Variables& variables_;
  std::string_view rest_;
  const Place& place_;
};

void Variables::define(std::string_view file, std::string_view text) {
  for (Place place{file}; !text.empty(); ++place.line, skip(text, "\n")) {
    skip_blanks(text);
    if (text.starts_with('#')) take_front(text, text.find('\n'));
    if (!skip(text, "export ")) skip(text, "export\t");
    const std::string name(trim(take_front(text, text.find_first_of("=:\n"))));
    const bool has_value = skip(text, "=") || skip(text, ":");
    if (!is_word(name, "_.-") || (has_value && name.empty())) place.refuse("Expected NAME=value.");
    if (!has_value) continue;
    const std::string_view before = text;
    const std::string value = take_value(text, place);
    if (!process_.contains(name)) defined_[name] = expand(value, place);
    place.line += static_cast<int>(std::count(before.data(), text.data(), '\n'));
  }
}

const std::string* Variables::find(const std::string& name) const {
  const auto defined = defined_.find(name);
  return defined != defined_.end() ? &defined->second : find_in_process(name);
}

const std::string* Variables::find_in_process(const std::string& name) const {
  const auto variable = process_.find(name);
  return variable != process_.end() ? &variable->second : nullptr;
}

std::string Variables::expand(std::string_view text, const Place& place) {
  return contains(text, "$") ? Expansion(*this, text, place).read(0, true) : std::string(text);
}

const std::string& Variables::insert(const std::string& name, const std::string& value, const Place& place) {
  inserted_bytes_ += value.size();
  if (inserted_bytes_ > most_inserted_bytes) {
    place.refuse(fmt::format("Variables insert more than {} MiB.", most_inserted_bytes >> 20));
  }
  if (!is_utf8(value)) place.refuse("The variable " + quote(name) + " is not UTF-8.");
  return value;
}

void Variables::note_unset(const std::string& name, const Place& place) {
  if (!noted_.insert(name).second) return;
  report_.warn(place,
               "The variable " + quote(name) + " is not set; it is read as empty. For a plain $, write $$.");
  report_.causes.push_back(report_.warnings.back());
}

Node parse_env_file(std::string_view file, std::string_view text, const Place& named_at, Report& report) {
  Node variables{Node::Type::map, named_at};
  for (Place place{file}; !text.empty(); ++place.line, skip(text, "\n")) {
    std::string_view line = take_front(text, text.find('\n'));
    skip_blanks(line);
    if (line.empty() || line.starts_with('#')) continue;
    const std::string name(take_front(line, line.find('=')));
    if (name.empty() || name.find_first_of(" \t") != std::string::npos) {
      place.refuse("Expected NAME=value, without \"export\" and without blanks in or after the name.");
    }
    if (!skip(line, "=")) {
      variables.add(name, variables.empty(Node::Type::null));
      continue;
    }
    if (line.size() > 1 && line.front() == line.back() && contains("\"'", line.substr(0, 1))) {
      report.warn(place, "As in Docker, the quotes are part of the value of " + quote(name) + ".");
    }
    variables.add(name, variables.scalar(std::string(line)));
  }
  return variables;
}

}  // namespace af::input
