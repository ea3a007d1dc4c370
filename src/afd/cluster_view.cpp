#include "afd/cluster_view.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace af::afd {

ClusterView::ClusterView(const etcd::Member& self, const etcd::Roster* roster, const std::string& holder,
                         Result<> its_contact)
    : is_shared(roster != nullptr), contact(std::move(its_contact)), revision(self.revision) {
  rows.push_back({self, true, true, self.reconciles && (!is_shared || (holder == self.id && contact))});
  if (roster == nullptr) return;
  for (const auto& [id, seen] : roster->members()) {
    const bool is_up = contact && roster->is_up(id);
    if (id != self.id) {
      rows.push_back({seen.member, false, is_up, is_up && id == holder && seen.member.reconciles});
    }
  }
  std::ranges::sort(rows, {}, [](const Row& row) { return std::tie(row.member.name, row.member.id); });
}

std::vector<std::string> ClusterView::urls() const {
  std::vector<std::string> urls;
  for (const Row& row : rows) {
    if (rows.size() > 1) urls.push_back(row.member.url);
  }
  return urls;
}

std::string ClusterView::advertised() const {
  std::set<std::string> urls;
  for (const Row& row : rows) urls.insert(row.member.advertised);
  urls.erase("");
  return join({urls.begin(), urls.end()}, ",");
}

Json ClusterView::to_json() const {
  Json view = {{"Store", is_shared ? "etcd" : "embedded"},
               {"Quorum", static_cast<bool>(contact)},
               {"Revision", revision},
               {"Leader", ""}};
  for (const Row& row : rows) {
    const etcd::Member& member = row.member;
    if (row.leads) view["Leader"] = member.name;
    view["Members"].push_back({{"Name", member.name},
                               {"Url", member.url},
                               {"Version", member.version},
                               {"Self", row.is_self},
                               {"Leader", row.leads},
                               {"Reconciles", member.reconciles},
                               {"Up", row.is_up},
                               {"Revision", member.revision},
                               {"Lag", revision - std::min(revision, member.revision)}});
  }
  return view;
}

}  // namespace af::afd
