#pragma once

#include <memory>

#include "af/il.hpp"

namespace af::afctl {

/// An IL in this process's memory, on a free port of loopback, so that programs can use it too.
class LocalIl {
 public:
  LocalIl();
  LocalIl(const LocalIl&) = delete;
  LocalIl& operator=(const LocalIl&) = delete;
  ~LocalIl();

  /// With the admin's token.
  Options options() const;

 private:
  struct Host;
  std::unique_ptr<Host> host_;
};

}  // namespace af::afctl
