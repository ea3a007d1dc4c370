#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/loop.hpp"

// gRPC calls to etcd's members, as bytes. gRPC's own types stay in transport.cpp.
namespace af::etcd {

struct Access {
  /// Such as `https://10.0.0.1:2379`. They are tried in turn.
  std::vector<std::string> urls;
  /// Paths of PEM files; each may be empty.
  std::string authority;
  std::string certificate;
  std::string key;
  std::string user;
  std::string password;
};

struct Failure {
  enum class Kind {
    not_taken,  ///< It certainly had no effect, and another member may take it.
    unknown,    ///< It may have taken effect.
    logged_out,
    full,
    compacted,
    refused,
  };
  Kind kind = Kind::unknown;
  std::string message;
};

/// Callbacks run on the loop, never before the call returns, and not once this is gone.
class Transport {
 public:
  struct Target {
    std::size_t member = 0;
    std::string method;
    std::string token;
  };

  virtual ~Transport() = default;
  virtual const std::vector<std::string>& urls() const = 0;
  virtual void call(const Target& target, const std::string& request, Duration patience,
                    Done<std::string, Failure> done) = 0;
  /// Sends one request, and gives each answer, then a failure.
  [[nodiscard]] virtual Handle stream(const Target& target, const std::string& request,
                                      Done<std::string, Failure> on_answer) = 0;
};

/// Throws if `access` cannot work.
std::unique_ptr<Transport> make_transport(Loop& loop, const Access& access);

}  // namespace af::etcd
