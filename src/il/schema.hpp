#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/util/type_resolver.h>

#include <vector>

#include "il/message_type.hpp"

namespace af::il {

struct Schema {
  google::protobuf::DescriptorPool pool;
  const google::protobuf::FileDescriptor* file = nullptr;
  std::unique_ptr<google::protobuf::util::TypeResolver> resolver;
  /// The entries that it was compiled from.
  std::vector<EntryPtr> sources;
};

inline constexpr const char* type_url_prefix = "type.googleapis.com";
inline constexpr std::string_view protobufs_own = "google/protobuf/";

}  // namespace af::il
