#include <map>

#include "input/stack.hpp"
#include "input/stack_keys.hpp"

namespace af::input {
namespace {

/// Calls `both` for each member of `later` whose key `base` has, and appends the others.
template <class Both>
void overlay(Node& base, Node& later, const Both& both) {
  std::map<std::string, std::size_t> index;
  for (std::size_t i = 0; i < base.children.size(); ++i) index[base.children[i].key] = i;
  for (Node& member : later.children) {
    if (const auto [known, fresh] = index.emplace(member.key, base.children.size()); fresh) {
      base.children.push_back(std::move(member));
    } else {
      both(base.children[known->second], member);
    }
  }
}

/// Options mean nothing to another driver.
bool changes_log_driver(const Node& base, const Node& later) {
  const std::string& before = base.text_at("driver");
  const std::string& after = later.text_at("driver");
  return base.key == "logging" && !before.empty() && !after.empty() && before != after;
}

void merge_value(Node& base, Node& later, const Key& key);

void merge_object(Node& base, Node& later, const Key& key) {
  overlay(base, later, [&](Node& old, Node& member) { merge_value(old, member, *key.member(member.key)); });
}

void merge_value(Node& base, Node& later, const Key& key) {
  switch (key.shape) {
    case Shape::object:
      if (changes_log_driver(base, later)) break;
      return merge_object(base, later, key);
    case Shape::named:
      return overlay(base, later, [&](Node& old, Node& entry) { merge_object(old, entry, key); });
    case Shape::texts:
      if (key.name == "aliases") break;
      [[fallthrough]];
    case Shape::hosts:
    case Shape::objects:
      for (Node& element : later.children) base.children.push_back(std::move(element));
      return;
    case Shape::environment:
      return overlay(base, later, [](Node& old, Node& variable) {
        if (!variable.is(Node::Type::null)) old = std::move(variable);
      });
    case Shape::pairs:
    case Shape::ulimits:
    case Shape::ports:
    case Shape::mounts:
    case Shape::references:
      return merge_members(base, std::move(later));
    default:
      break;
  }
  if (!later.text.empty() || !later.children.empty()) base = std::move(later);
}

}  // namespace

void merge_members(Node& base, Node later) {
  overlay(base, later, [](Node& old, Node& member) { old = std::move(member); });
}

void merge_stacks(Node& base, Node later) {
  overlay(base, later, [](Node& old, Node& section) {
    if (section.key == "services") {
      merge_value(old, section, *stack_keys().member(section.key));
    } else {
      merge_members(old, std::move(section));
    }
  });
}

}  // namespace af::input
