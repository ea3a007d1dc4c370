#pragma once

#include <memory>
#include <string>
#include <vector>

#include "af/il.hpp"

namespace af {

/// An IL in this program's memory, for tests. It is afd's own code without the network, the disk and the
/// topics about services. Its clients keep it alive.
class AF_PUBLIC InProcessIl {
 public:
  InProcessIl();

  /// With all rights.
  Il connect(const std::string& name = "admin") const;
  /// With the rights of a spec that has these `Topics`.
  Il connect(const std::string& name, std::vector<std::string> read, std::vector<std::string> write) const;

 private:
  struct Host;
  std::shared_ptr<Host> host_;
};

}  // namespace af
