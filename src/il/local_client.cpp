#include "base/text.hpp"
#include "il/store.hpp"

namespace af::il {

class Store::LocalClient final : public Client {
 public:
  LocalClient(Store& store, Principal principal)
      : store_(store), principal_(std::make_shared<const Principal>(std::move(principal))) {
    const EntryPtr grant =
        principal_->is_system() ? nullptr : store.state_.get(tokens_topic, principal_->name);
    if (grant) granted_ = grant->revision;
  }

  std::string il_id() const override { return store_.id_; }

  void get(const std::string& topic, const std::string& key, Done<EntryPtr> done) override {
    const State& state = store_.state_;
    const std::string id = state.id_of(topic);
    const auto source = readable(id, topic);
    if (!source) return done(source.error());
    const std::string& name = (*source)->config.name;
    const Topic* named = id == topics_id ? state.find(state.id_of(key)) : nullptr;
    EntryPtr entry = (*source)->find(named != nullptr ? named->config.name : key);
    if (!sees_key(state, *principal_, id, key, entry.get())) return done(not_yours(*principal_, name, key));
    if (entry) return done(std::move(entry));
    done(Error{Code::not_found, "The topic " + name + " has no key " + quote(key) + ".", "", key});
  }

  void list(const std::string& topic, const Range& range, Done<Listing> done) override {
    const State& state = store_.state_;
    const std::string id = state.id_of(topic);
    const auto source = readable(id, topic);
    if (!source) return done(source.error());
    const auto& entries = (*source)->entries;
    const bool is_partial = sees_only_part(state, *principal_, id);
    Listing listing{store_.cursor_};
    auto at = range.after < range.prefix ? entries.lower_bound(Sought(range.prefix))
                                         : entries.upper_bound(Sought(range.after));
    for (std::size_t bytes = 0; bytes < range.bytes && at != entries.end() &&
                                (*at)->key.starts_with(range.prefix) && listing.entries.size() < range.limit;
         ++at) {
      if (!is_partial || sees_key(state, *principal_, id, (*at)->key, at->get())) {
        listing.entries.push_back(*at);
        bytes += (*at)->value.size();
      }
    }
    done(std::move(listing));
  }

  void commit(Transaction transaction, Done<Commit> done) override {
    store_.submit({std::move(transaction), principal_, std::move(done), granted_});
  }

  Handle watch(WatchRequest request, Watcher watcher) override {
    return store_.watches_.add(request, principal_, std::move(watcher), store_.cursor_);
  }

 private:
  Result<const Topic*> readable(const std::string& id, const std::string& name) const {
    if (!may_read(store_.state_, *principal_, id)) return no_right(*principal_, "read", name);
    const Topic* found = is_hidden(id) ? nullptr : store_.state_.find(id);
    if (found == nullptr) return no_such_topic(store_.state_, *principal_, name);
    return found;
  }

  Store& store_;
  std::shared_ptr<const Principal> principal_;
  Revision granted_ = 0;
};

Principal Store::prepared(Principal principal) const {
  for (auto* patterns : {&principal.read, &principal.write, &principal.manage}) {
    for (std::string& pattern : *patterns) pattern = state_.id_of(pattern);
  }
  return principal;
}

std::unique_ptr<Client> Store::connect(Principal principal) {
  return std::make_unique<LocalClient>(*this, prepared(std::move(principal)));
}

}  // namespace af::il
