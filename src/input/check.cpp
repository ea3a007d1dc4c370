#include "input/check.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "input/typed.hpp"
#include "spec/normalise.hpp"
#include "spec/service.hpp"

namespace af::input {
namespace {

template <class T>
T or_refuse(Result<T> result, const Node& document) {
  if (!result) locate(document, result.error().pointer).refuse(result.error().message);
  return *std::move(result);
}

/// The members with their texts: enough to tell the kind, and to tell the output of `inspect`.
Json top_level(const Node& document) {
  Json members = Json::object();
  for (const Node& member : document.children) members[member.key] = member.text;
  return members;
}

/// The place of a member whose name may be in any letter case.
Place place_of_field(const Node& document, std::string_view name) {
  for (const Node& member : document.children) {
    if (equal_ignoring_case(member.key, name)) return locate(document, child_pointer("", member.key));
  }
  return document.place;
}

/// Warnings come without a pointer. Each belongs to the innermost value that raises it when read alone.
void trace_warnings(const Node& node, const spec::Field& field, const std::string& pointer,
                    std::map<std::string, Place>& places) {
  std::vector<std::string> warnings;
  if (!spec::normalise(field, typed(node, field), warnings) || warnings.empty()) return;
  const bool is_list = field.kind == spec::Field::Kind::list;
  for (std::size_t i = 0; i < node.children.size(); ++i) {
    const Node& child = node.children[i];
    if (const spec::Field* member = is_list ? field.members.data() : field.member(child.key)) {
      trace_warnings(child, *member, child_pointer(pointer, is_list ? std::to_string(i) : child.key), places);
    }
  }
  Place place = node.place;
  if (place.pointer.empty()) place.pointer = pointer;
  for (const std::string& warning : warnings) places.emplace(warning, place);
}

}  // namespace

Loaded DocumentChecker::check(const Node& document) {
  if (!document.is(Node::Type::map)) {
    document.place.refuse("Expected a service, network, config or secret: an object with a Name.");
  }
  const Json outline = top_level(document);
  const spec::Kind kind = or_refuse(spec::kind_of(outline), document);
  const spec::Field& schema = spec::schema_of(kind);
  Json written = typed(document, schema);
  const std::string inner = spec::inspected_member(outline);
  const Node& body = inner.empty() ? document : *document.find(inner);
  if (!inner.empty()) written[inner] = typed(body, schema);

  Loaded loaded{.document = or_refuse(spec::parse_document(kind, written), document)};
  spec::Document& checked = loaded.document;
  if (stack_.empty() || checked.stack == stack_) {
    loaded.text = document.json.empty() ? dump(written) : document.json;
  } else if (checked.stack.empty()) {
    checked.normal["Stack"] = checked.stack = stack_;
    loaded.text = dump(spec::with_field(std::move(written), "Stack", stack_));
  } else {
    place_of_field(body, "Stack")
        .refuse(fmt::format("Stack is {}, but --stack is {}.", quote(checked.stack), quote(stack_)));
  }

  // Swarm's names conflict whatever their letter case.
  const auto [first, fresh] = declared_.emplace(std::pair(kind, lower(checked.name)), document.place);
  if (!fresh) {
    document.place.refuse(fmt::format("The {} {} is declared twice; the first is at {}.", lower(schema.name),
                                      quote(checked.name), first->second.text()));
  }

  std::map<std::string, Place> places;
  if (!checked.warnings.empty()) {
    trace_warnings(body, schema, document.place.pointer + (inner.empty() ? "" : "/" + inner), places);
  }
  for (const std::string& warning : checked.warnings) {
    report_.warn(places.emplace(warning, document.place).first->second, warning);
  }
  return loaded;
}

}  // namespace af::input
