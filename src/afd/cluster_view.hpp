#pragma once

#include <vector>

#include "base/json.hpp"
#include "etcd/roster.hpp"

namespace af::afd {

/// The nodes as this one sees them. An embedded afd is a cluster of one.
struct ClusterView {
  struct Row {
    etcd::Member member;
    bool is_self = false;
    bool is_up = false;
    bool leads = false;
  };

  /// `roster` is null for an embedded afd, and `holder` is the node that has claimed the lead.
  ClusterView(const etcd::Member& self, const etcd::Roster* roster, const std::string& holder,
              Result<> its_contact);

  /// Where the library finds them; nothing if this is the only one.
  std::vector<std::string> urls() const;
  /// For `AF_URL` in containers.
  std::string advertised() const;
  Json to_json() const;

  bool is_shared;
  Result<> contact;
  Revision revision;
  /// By name.
  std::vector<Row> rows;
};

}  // namespace af::afd
