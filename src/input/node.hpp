#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "af/result.hpp"

namespace af::input {

/// It comes with text copied from a web page, and cannot be seen.
inline constexpr std::string_view no_break_space = "\xC2\xA0";

/// Where something was written. The file's name outlives it.
struct Place {
  std::string_view file;
  int line = 1;
  /// In bytes.
  int column = 1;
  /// The JSON pointer within the file, where it is known.
  std::string pointer;

  /// `FILE:LINE:COLUMN`.
  std::string text() const;
  /// One line: `FILE:LINE:COLUMN: POINTER: message`.
  std::string say(std::string_view message) const;
  /// Throws the `Error` that says `message`. Nothing outside this library sees it thrown.
  [[noreturn]] void refuse(std::string_view message) const;
};

/// A value of a YAML or JSON file. Scalars stay text until a schema says what they are.
struct Node {
  enum class Type { null, scalar, list, map };

  Type type = Type::null;
  /// Of the key, if it has one.
  Place place;
  std::string text;
  /// Its name in the map that holds it.
  std::string key;
  std::vector<Node> children;
  /// The source text, if that is JSON.
  std::string_view json;
  /// A YAML scalar that is text whatever it looks like.
  bool is_quoted = false;

  bool is(Type wanted) const { return type == wanted; }
  /// The member of that name, or null.
  const Node* find(std::string_view name) const;
  /// The text of that member; empty if there is none.
  const std::string& text_at(std::string_view name) const;
  /// The member at a dotted path, made as a map if there is none.
  Node& at(std::string_view path);
  /// Sets the member at a dotted path.
  Node& put(std::string_view path, Node value);
  /// Appends without looking for a member of that name.
  Node& add(std::string name, Node value);
  /// A scalar that has this node's place.
  Node scalar(std::string content) const { return {Type::scalar, place, std::move(content)}; }
  /// An empty list or map that has this node's place.
  Node empty(Type container) const { return {container, place}; }
};

/// The place of the value at `pointer` below `root`, or of the nearest one above it that exists.
Place locate(const Node& root, const std::string& pointer);

/// Throws at the second of two members that have one name.
void refuse_repeated_keys(const Node& map);

}  // namespace af::input
