#pragma once

#include <optional>

#include "base/data_folder.hpp"
#include "etcd/layout.hpp"

namespace af::afd {

/// What a node of a cluster keeps in its data folder, beside the shared secrets.
struct NodeNote {
  static constexpr const char* file = "node.json";

  std::string node;
  /// The IL that it has served, and how far it got. They show that etcd has been emptied or restored since.
  std::string il_id;
  etcd::Position position;
  /// A hash of `admin.token` as it came from etcd. It shows that the operator has changed the file.
  std::string token_digest;

  /// A new node's if there is none. Throws if it is damaged or has a newer format.
  static NodeNote read(const DataFolder& folder);
  void write(const DataFolder& folder) const;
};

}  // namespace af::afd
