#pragma once

#include <memory>

#include "af/client.hpp"

namespace af::il {

/// For a client that does something to transactions, and leaves the rest to another.
class ForwardingClient : public Client {
 public:
  explicit ForwardingClient(std::unique_ptr<Client> inner) : inner_(std::move(inner)) {}

  std::string il_id() const final { return inner_->il_id(); }
  void get(const std::string& topic, const std::string& key, Done<EntryPtr> done) final {
    inner_->get(topic, key, std::move(done));
  }
  void list(const std::string& topic, const Range& range, Done<Listing> done) final {
    inner_->list(topic, range, std::move(done));
  }
  Handle watch(WatchRequest request, Watcher watcher) final {
    return inner_->watch(std::move(request), std::move(watcher));
  }

 protected:
  Client& inner() const { return *inner_; }

 private:
  std::unique_ptr<Client> inner_;
};

}  // namespace af::il
