#include "gateway/sign_in.hpp"

#include <algorithm>

#include "base/crypto.hpp"

namespace af::gateway {
namespace {

constexpr Duration code_life = std::chrono::minutes(5);
constexpr std::ptrdiff_t codes_a_token = 100;

class Codes {
 public:
  explicit Codes(Loop& loop) : loop_(loop) {}

  void give(const ExchangePtr& exchange) {
    const std::string token = token_of(exchange->request);
    if (std::ranges::count_if(open_, [&](const auto& each) { return each.second.token == token; }) >=
        codes_a_token) {
      throw Error{Code::conflict,
                  "This token has a hundred links that were not used. Each ends after five minutes."};
    }
    const std::string code = random_hex(24);
    const std::string hash = digest_of(code);
    open_[hash] = {token, loop_.after(code_life, [this, hash] { open_.erase(hash); })};
    exchange->reply({.body = dump({{"Code", code}}), .headers = {{"Cache-Control", "no-store"}}});
  }

  void redeem(const ExchangePtr& exchange) {
    const auto found = open_.extract(digest_of(exchange->arguments[0]));
    if (!found) {
      throw Error{Code::unauthenticated, "The link has been used, or is too old. afctl ui prints a new one."};
    }
    exchange->reply(
        {.body = dump({{"Token", found.mapped().token}}), .headers = {{"Cache-Control", "no-store"}}});
  }

 private:
  struct Open {
    std::string token;
    Handle expiry;
  };

  Loop& loop_;
  /// By hash, so that the time of a look-up tells nothing.
  std::map<std::string, Open> open_;
};

void tell_holder(const ExchangePtr& exchange) {
  const il::Principal& holder = exchange->caller->principal;
  const char* role = holder.is_admin() ? "admin" : holder.role == il::Role::backup ? "backup" : "";
  exchange->reply(json_response({{"Name", holder.name}, {"Role", role}}));
}

}  // namespace

void add_sign_in_routes(Router& router, Loop& loop) {
  const auto codes = std::make_shared<Codes>(loop);
  router.add({.methods = "POST",
              .pattern = "/_/sign-in",
              .handler = std::bind_front(&Codes::give, codes),
              .reads = false});
  router.add({.methods = "POST",
              .pattern = "/_/sign-in/*",
              .handler = std::bind_front(&Codes::redeem, codes),
              .needs_token = false,
              .reads = false});
  router.add({.methods = "GET", .pattern = "/_/whoami", .handler = tell_holder, .reads = false});
}

}  // namespace af::gateway
