#include "operations/deployment.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "reconcile/revise.hpp"
#include "reconcile/topics.hpp"
#include "spec/service.hpp"

namespace af::operations {
namespace {

using spec::Kind;

Result<Deployment::Item> read_item(std::string_view text, const std::string& stack) {
  // With room for a secret's escapes; a spec's own limit is the IL's.
  if (text.size() > 4 * limit::value_bytes) {
    return Error{Code::too_large, fmt::format("A document may have up to {} bytes.", limit::value_bytes)};
  }
  auto written = parse_json(text);
  if (!written) return written.error();
  const auto kind = spec::kind_of(*written);
  if (!kind) return kind.error();
  Deployment::Item item{*kind, text_of(spec::peek(*written, {"Name"})),
                        text_of(spec::peek(*written, {"Stack"})), std::string(text)};
  if (item.name.empty()) return spec::parse_document(item.kind, *written).error();
  if (!stack.empty() && item.stack != stack) {
    if (!item.stack.empty()) {
      return Error{Code::invalid,
                   fmt::format("Its stack is {}, but the request's is {}.", quote(item.stack), quote(stack)),
                   "/Stack", item.name};
    }
    item.stack = stack;
    written = spec::with_field(std::move(*written), "Stack", stack);
    item.text = dump(*written);
  }
  if (item.kind == Kind::secret) {
    auto document = spec::parse_document(item.kind, *written);
    if (!document) return document.error();
    item.secret = std::move(document->normal);
    item.text.clear();
  }
  return item;
}

/// Labels, the stack's among them, are set when an object is made.
std::string note_on_labels(const Deployment::Item& item, const reconcile::Catalog& catalog) {
  if (item.kind != Kind::network && item.kind != Kind::config) return {};
  const auto stored = catalog.declared(item.kind).find(item.name);
  if (stored == catalog.declared(item.kind).end()) return {};
  // A faulty document is passed over here, and refused by its hook.
  auto document = reconcile::read_document(item.kind, item.text, item.name);
  if (!document) return {};
  const reconcile::Declared next = reconcile::declared_from(std::move(*document));
  const bool only_labels = next.version == stored->second.version &&
                           (next.stack != stored->second.stack ||
                            dig(next.normal, "Labels") != dig(stored->second.normal, "Labels"));
  return only_labels ? "in Swarm it keeps the labels that it was made with" : "";
}

}  // namespace

Result<Deployment> read_deployment(std::string_view body, const std::string& stack, bool prune) {
  body = without_bom(body);
  if (auto checked = check_json(body); !checked) return checked.error();
  if (prune && stack.empty()) {
    return Error{Code::invalid, "Pruning needs a stack, whose set is to be made exact."};
  }
  const bool is_array = trim(body).starts_with('[');
  Deployment deployment{.stack = stack, .prune = prune};
  std::set<std::pair<Kind, std::string>> seen;
  bool has_service = false;
  for (const RawMember& element :
       is_array ? raw_members(body, limit::operations + 1) : std::vector<RawMember>{{"", body}}) {
    const std::string pointer = is_array ? fmt::format("/{}", deployment.items.size()) : "";
    auto item = read_item(element.text, stack);
    if (item && !seen.emplace(item->kind, lower(item->name)).second) {
      item = Error{Code::invalid,
                   fmt::format("The {} {} stands twice.", lower(name_of(item->kind)), quote(item->name))};
    }
    if (!item) {
      item.error().pointer.insert(0, pointer);
      return item.error();
    }
    item->pointer = pointer;
    has_service = has_service || item->kind == Kind::service;
    deployment.items.push_back(std::move(*item));
  }
  if (prune && !has_service) {
    return Error{
        Code::invalid,
        "The set has no service, so pruning would remove the whole stack. To do that, delete the stack."};
  }
  return deployment;
}

Result<Prepared> prepare(const Deployment& deployment, const reconcile::Catalog& catalog) {
  Prepared prepared;
  for (const Deployment::Item& item : deployment.items) {
    const std::string* stack = catalog.stack_of(item.kind, item.name);
    if (stack != nullptr && !stack->empty() && !deployment.stack.empty() && *stack != deployment.stack) {
      return Error{
          Code::conflict,
          fmt::format("The {} {} belongs to the stack {}. Delete it there first, or choose another name.",
                      lower(name_of(item.kind)), item.name, *stack),
          item.pointer, item.name};
    }
    prepared.transaction.put(reconcile::topic::of(item.kind), item.name, item.text);
    prepared.changes.push_back(
        {item.kind, item.name, stack == nullptr ? "created" : "changed", 0, note_on_labels(item, catalog)});
  }
  if (!deployment.prune) return prepared;
  std::set<std::pair<Kind, std::string_view>> kept;
  for (const Deployment::Item& item : deployment.items) kept.emplace(item.kind, item.name);
  for (const Kind kind : spec::all_kinds) {
    for (const std::string& name : catalog.members_of(deployment.stack, kind)) {
      if (kept.contains({kind, name})) continue;
      // In the moment until the commit, it could be moved to another stack.
      if (kind == Kind::service) {
        prepared.transaction.require(reconcile::topic::desired, name,
                                     catalog.dossier(name).desired->blueprint.revision);
      }
      prepared.transaction.erase(reconcile::topic::of(kind), name);
      prepared.changes.push_back({kind, name, "removed"});
    }
  }
  return prepared;
}

Error located(Error error, const Deployment& deployment) {
  const std::size_t index = error.index.value_or(0);
  if ((error.index || !error.pointer.empty()) && index < deployment.items.size()) {
    error.pointer.insert(0, deployment.items[index].pointer);
  }
  return error;
}

}  // namespace af::operations
