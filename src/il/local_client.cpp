#include "base/text.hpp"
#include "il/store.hpp"

namespace af::il {

class Store::LocalClient final : public Client {
 public:
  LocalClient(Store& store, Principal principal)
      : store_(store), principal_(std::make_shared<const Principal>(std::move(principal))) {}

  const std::string& il_id() const override { return store_.id_; }

  void get(const std::string& topic, const std::string& key, Done<EntryPtr> done) override {
    const Topic* source = find(topic);
    if (source == nullptr) return done(no_such_topic(store_.state_, topic));
    const Topic* named = source->config.name == topics_topic ? find(key) : nullptr;
    const auto found = source->entries.find(named != nullptr ? named->config.name : key);
    if (found != source->entries.end()) return done(found->second);
    done(Error{Code::not_found, "The topic " + source->config.name + " has no key " + quote(key) + ".", "",
               key});
  }

  void list(const std::string& topic, const Range& range, Done<Listing> done) override {
    const Topic* source = find(topic);
    if (source == nullptr) return done(no_such_topic(store_.state_, topic));
    const auto& entries = source->entries;
    Listing listing{store_.cursor_};
    auto at =
        range.after < range.prefix ? entries.lower_bound(range.prefix) : entries.upper_bound(range.after);
    for (; at != entries.end() && at->first.starts_with(range.prefix) && listing.entries.size() < range.limit;
         ++at) {
      listing.entries.push_back(at->second);
    }
    done(std::move(listing));
  }

  void commit(Transaction transaction, Done<Commit> done) override {
    store_.submit({std::move(transaction), principal_, std::move(done)});
  }

  Handle watch(WatchRequest request, Watcher watcher) override {
    return store_.watches_.add(request, std::move(watcher), store_.cursor_);
  }

 private:
  const Topic* find(const std::string& name) const {
    const std::string id = store_.state_.id_of(name);
    return id == receipts_id ? nullptr : store_.state_.find(id);
  }

  Store& store_;
  std::shared_ptr<const Principal> principal_;
};

std::unique_ptr<Client> Store::connect(Principal principal) {
  return std::make_unique<LocalClient>(*this, std::move(principal));
}

}  // namespace af::il
