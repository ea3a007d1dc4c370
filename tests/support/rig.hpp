#pragma once

#include <mutex>
#include <optional>

#include "af/in_process.hpp"
#include "base/crypto.hpp"
#include "il/grant.hpp"
#include "support/afd_process.hpp"
#include "support/etcd_process.hpp"

namespace af::test {

enum class Backend { in_process, remote, cluster };

/// One IL, and clients of it.
class Rig {
 public:
  explicit Rig(Backend backend, std::vector<std::string> arguments = {}) {
    if (backend == Backend::cluster) {
      arguments.insert(arguments.end(), {"--etcd", etcd_url(), "--etcd-prefix", random_hex(8)});
      other_node_.emplace(arguments);
    }
    if (backend != Backend::in_process) afd.emplace(std::move(arguments));
  }

  Options options(const std::string& token = {}) const {
    return {{afd->url()}, token.empty() ? afd->admin_token() : token};
  }
  Il admin() const { return afd ? Il(options()) : in_process_.connect(); }

  std::string token(const il::Principal& principal) const {
    std::string made = random_hex(32);
    admin()
        .put(il::tokens_topic, principal.name, dump(il::to_json({principal, il::hash_of_token(made)})))
        .value();
    return made;
  }

  Il connect(const std::string& name, const std::vector<std::string>& read,
             const std::vector<std::string>& write) const {
    if (!afd) return in_process_.connect(name, read, write);
    return Il({{(other_node_ ? other_node_ : afd)->url()}, token({name, il::Role::none, read, write})});
  }

  std::optional<AfdProcess> afd;

 private:
  InProcessIl in_process_;
  /// In a cluster, all but the admin come through this one.
  std::optional<AfdProcess> other_node_;
};

/// Gathers what callbacks bring, for the test's own thread.
template <class T>
class Inbox {
 public:
  void add(T item) {
    const std::lock_guard lock(mutex_);
    items_.push_back(std::move(item));
  }
  std::size_t size() const {
    const std::lock_guard lock(mutex_);
    return items_.size();
  }
  /// All so far, once there are at least `count`.
  std::vector<T> await(std::size_t count) const {
    wait_until([&] { return size() >= count; });
    const std::lock_guard lock(mutex_);
    return items_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<T> items_;
};

template <class T>
std::optional<Code> code_of(const Result<T>& result) {
  return result ? std::nullopt : std::optional(result.error().code);
}

}  // namespace af::test
