#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include "gateway/caller.hpp"
#include "il/grant.hpp"

namespace af::gateway {

/// Tells whose a token is. It follows `internalTokens`.
class Gate {
 public:
  struct Setup {
    std::string admin_token;
    /// Services' tokens are derived from it.
    std::string key;
    /// Gets each caller's client, and may wrap it.
    std::function<std::unique_ptr<Client>(std::unique_ptr<Client>, const il::Principal&)> wrap;
    /// Runs after callers were dismissed.
    std::function<void()> on_dismissal;
  };
  Gate(Loop& loop, il::Store& store, Setup setup);

  Result<CallerPtr> admit(std::string_view token) const;

 private:
  struct Holder {
    CallerPtr caller;
    Time expires;
  };

  CallerPtr caller_for(const il::Principal& principal) const;
  void apply(const Update& update);
  void dismiss_expired();

  Loop& loop_;
  il::Store& store_;
  Setup setup_;
  CallerPtr admin_;
  std::unordered_map<std::string, Holder> by_hash_;
  std::map<std::string, std::string> hashes_;
  std::unique_ptr<Client> client_;
  Handle watch_;
  Handle timer_;
};

}  // namespace af::gateway
