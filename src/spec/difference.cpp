#include "spec/difference.hpp"

#include <set>

#include "spec/service.hpp"

namespace af::spec {
namespace {

Json variables_by_name(const Json& entries) {
  Json variables = Json::object();
  for (const std::string& entry : texts_of(entries)) {
    const std::size_t equals = entry.find('=');
    variables[entry.substr(0, equals)] =
        equals == std::string::npos ? Json(true) : Json(entry.substr(equals + 1));
  }
  return variables;
}

void compare(const std::string& path, const Json& from, const Json& to, std::vector<Difference>& found) {
  if (from == to) return;
  if (path == "ContainerSpec.Env" && (from.is_array() || to.is_array())) {
    compare(path, variables_by_name(from), variables_by_name(to), found);
    return;
  }
  const auto has_members = [](const Json& side) { return side.is_null() || side.is_object(); };
  if (!has_members(from) || !has_members(to) || (from.empty() && to.empty())) {
    found.push_back({path, from, to});
    return;
  }
  std::set<std::string> names;
  for (const Json* side : {&from, &to}) {
    for (const auto& member : side->items()) names.insert(member.key());
  }
  const std::string prefix = path.empty() ? "" : path + ".";
  for (const std::string& name : names) compare(prefix + name, dig(from, name), dig(to, name), found);
}

}  // namespace

std::vector<Difference> differences(const Json& from, const Json& to) {
  std::vector<Difference> found;
  compare("", flattened(from), flattened(to), found);
  return found;
}

}  // namespace af::spec
