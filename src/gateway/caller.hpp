#pragma once

#include <memory>
#include <string>

#include "il/store.hpp"

namespace af::gateway {

/// The holder of one token, for as long as its rights stay the same.
struct Caller {
  const il::Store& store;
  il::Principal principal;
  std::unique_ptr<Client> client;
  /// Its token was revoked, has expired or has other rights now. All that it has open is ended.
  bool is_dismissed = false;
  /// The memory that its connections take.
  std::size_t held_bytes = 0;

  // These throw an `Error`.
  void need_admin(std::string_view to_do) const;
  void need_read(const std::string& topic) const;
  void need_write(const std::string& topic) const;
  void need_key(const std::string& topic, const std::string& key) const;

  /// Fails while its connections take more memory than one token may.
  Result<> check_budget() const;
};
using CallerPtr = std::shared_ptr<Caller>;

/// A part of `Caller::held_bytes`.
class Charge {
 public:
  /// About what a connection with its buffers takes, before any content.
  static constexpr std::size_t connection_bytes = 64 << 10;

  explicit Charge(CallerPtr caller, std::size_t bytes = 0) : caller_(std::move(caller)) { set(bytes); }
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() { set(0); }

  void set(std::size_t bytes) {
    if (caller_) caller_->held_bytes += bytes - std::exchange(bytes_, bytes);
  }

 private:
  CallerPtr caller_;
  std::size_t bytes_ = 0;
};

/// A request that was turned down for want of a token or a right.
struct Refusal {
  /// Empty without a valid token.
  std::string who;
  std::string peer;
  std::string what;
  std::string why;
};
using OnRefusal = std::function<void(const Refusal&)>;

}  // namespace af::gateway
