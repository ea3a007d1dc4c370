#include "gateway/caller.hpp"

#include <fmt/format.h>

namespace af::gateway {

void Caller::need_admin(std::string_view to_do) const {
  if (!principal.is_admin()) throw Error{Code::forbidden, fmt::format("Only an admin may {}.", to_do)};
}

void Caller::need_read(const std::string& topic) const {
  if (!may_read(store.state(), principal, store.state().id_of(topic))) {
    throw no_right(principal, "read", topic);
  }
}

void Caller::need_write(const std::string& topic) const {
  if (!may_write(store.state(), principal, store.state().id_of(topic))) {
    throw no_right(principal, "write", topic);
  }
}

void Caller::need_key(const std::string& topic, const std::string& key) const {
  need_read(topic);
  if (!sees_key(store.state(), principal, store.state().id_of(topic), key, nullptr)) {
    throw not_yours(principal, topic, key);
  }
}

Result<> Caller::check_budget() const {
  const std::size_t budget = principal.is_admin() ? std::size_t{2} << 30 : std::size_t{256} << 20;
  if (held_bytes <= budget) return {};
  return Error{
      Code::unavailable,
      fmt::format("The connections of {} take more than the {} bytes that one token may have in afd. Close "
                  "some, or let them finish.",
                  principal.name, budget)};
}

}  // namespace af::gateway
