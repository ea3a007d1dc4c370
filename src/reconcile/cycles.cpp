#include <algorithm>
#include <unordered_map>

#include "base/text.hpp"
#include "reconcile/hooks.hpp"
#include "reconcile/revise.hpp"
#include "reconcile/topics.hpp"

namespace af::reconcile {
namespace {

std::vector<std::string> stored_dependencies(il::Draft& draft, const std::string& name) {
  const EntryPtr entry = draft.get(topic::desired, name);
  if (!entry || !may_have_field(entry->value, "dependson")) return {};
  const auto service = read_document(spec::Kind::service, entry->value, name);
  return service ? texts_of(dig(service->normal, "DependsOn")) : std::vector<std::string>{};
}

}  // namespace

Result<> refuse_cycles(il::Draft& draft) {
  struct Step {
    std::string name;
    std::vector<std::string> unvisited;
  };
  std::unordered_map<std::string, bool> is_on_path;
  // Depth first, without recursion: a chain may be as long as there are services.
  std::vector<Step> path = {{}};
  for (const Event& event : draft.events()) {
    if (event.topic == topic::desired) path[0].unvisited.push_back(event.entry->key);
  }
  std::ranges::reverse(path[0].unvisited);
  while (!path.empty()) {
    if (path.back().unvisited.empty()) {
      is_on_path[path.back().name] = false;
      path.pop_back();
      continue;
    }
    const std::string next = std::move(path.back().unvisited.back());
    path.back().unvisited.pop_back();
    const auto [seen, fresh] = is_on_path.try_emplace(next, true);
    if (fresh) {
      path.push_back({next, stored_dependencies(draft, next)});
    } else if (seen->second) {
      std::string circle;
      for (auto step = std::ranges::find(path, next, &Step::name); step != path.end(); ++step) {
        circle += step->name + " -> ";
      }
      return Error{Code::invalid, "DependsOn runs in a circle: " + circle.append(next) + ".", "", next};
    }
  }
  return {};
}

}  // namespace af::reconcile
