#include "input/node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/json.hpp"
#include "base/text.hpp"

namespace af::input {
namespace {

/// `NAME=value` in the place of a key is a common slip, and the value may be a password.
std::string_view without_value(std::string_view key) {
  return key.substr(0, key.find('='));
}

const Node* child_at(const Node& parent, const std::string& step) {
  if (parent.is(Node::Type::list)) {
    const std::size_t index = parse_number<std::size_t>(step).value_or(parent.children.size());
    return index < parent.children.size() ? &parent.children[index] : nullptr;
  }
  for (const Node& child : parent.children) {
    if (child_pointer("", child.key).substr(1) == step) return &child;
  }
  return nullptr;
}

}  // namespace

std::string Place::text() const {
  return fmt::format("{}:{}:{}", printable(file), line, column);
}

std::string Place::say(std::string_view message) const {
  constexpr std::size_t longest = 300;
  const std::string shown = printable(without_value(pointer).substr(0, longest));
  return fmt::format("{}: {}{}{}", text(), shown, shown.empty() ? "" : ": ", message);
}

void Place::refuse(std::string_view message) const {
  throw Error{Code::invalid, say(message)};
}

const Node* Node::find(std::string_view name) const {
  const auto member = std::ranges::find(children, name, &Node::key);
  return member == children.end() ? nullptr : &*member;
}

const std::string& Node::text_at(std::string_view name) const {
  static const std::string none;
  const Node* member = find(name);
  return member != nullptr ? member->text : none;
}

Node& Node::at(std::string_view path) {
  if (path.empty()) return *this;
  const std::string_view name = path.substr(0, path.find('.'));
  const auto member = std::ranges::find(children, name, &Node::key);
  Node& child = member != children.end() ? *member : add(std::string(name), empty(Type::map));
  return child.at(path.substr(std::min(path.size(), name.size() + 1)));
}

Node& Node::put(std::string_view path, Node value) {
  Node& member = at(path);
  value.key = member.key;
  return member = std::move(value);
}

Node& Node::add(std::string name, Node value) {
  value.key = std::move(name);
  return children.emplace_back(std::move(value));
}

Place locate(const Node& root, const std::string& pointer) {
  const Node* node = &root;
  const std::vector<std::string> steps = split(pointer, '/');
  for (std::size_t i = 1; i < steps.size(); ++i) {
    const Node* child = child_at(*node, steps[i]);
    if (child == nullptr) break;
    node = child;
  }
  // What was translated from a stack file knows its own pointer, which is the one that the user can find.
  Place place = node->place;
  if (node == &root || place.pointer.empty()) place.pointer = root.place.pointer + pointer;
  return place;
}

void refuse_repeated_keys(const Node& map) {
  std::map<std::string_view, int> lines;
  for (const Node& member : map.children) {
    if (const auto [first, fresh] = lines.emplace(member.key, member.place.line); !fresh) {
      member.place.refuse(fmt::format("The key {} stands twice; the first is in line {}.",
                                      quote(without_value(member.key)), first->second));
    }
  }
}

}  // namespace af::input
