#include "af/il.hpp"

#include "base/feed.hpp"
#include "base/json.hpp"
#include "client/core.hpp"
#include "client/remote.hpp"
#include "il/topic.hpp"

namespace af {
namespace {

/// Of the updates that wait for one watcher.
constexpr std::size_t most_waiting_bytes = std::size_t{32} << 20;

/// A watch on its way from the client's thread to the callbacks'.
struct Subscription : std::enable_shared_from_this<Subscription> {
  Subscription(Il::Core& its_core, Watcher its_watcher) : core(its_core), watcher(std::move(its_watcher)) {}

  void start(WatchRequest request, bool relists) {
    const auto deliver = [this, relists](const Result<Update>& update) {
      if (update || !relists || update.error().code != Code::list_again) pass_on(update);
    };
    feed.emplace(*core.client, std::move(request), relists, deliver, [this] {
      is_paused = true;
      // In this order, either this sees the backlog shrink, or the other thread sees the pause.
      return is_paused = waiting > most_waiting_bytes;
    });
    feed->resume();
  }

  void pass_on(const Result<Update>& update) {
    const std::size_t weight = update && !update->snapshot ? backlog_bytes(*update) : 0;
    waiting += weight;
    core.callbacks.loop().post([self = shared_from_this(), shared = core.share(update), weight] {
      self->watcher(*shared);
      const std::size_t left = self->waiting -= weight;
      if (left > most_waiting_bytes / 2 || !self->is_paused.exchange(false)) return;
      if (const auto runner = self->io.lock()) {
        runner->loop().post([self] { self->feed ? self->feed->resume() : void(); });
      }
    });
  }

  Il::Core& core;
  /// For the callbacks' thread, which may outlast the core.
  const std::weak_ptr<client::Runner> io = core.io;
  client::Cancellable<const Result<Update>&> watcher;
  /// Only for the client's thread.
  std::optional<Feed> feed;
  std::atomic<std::size_t> waiting = 0;
  std::atomic<bool> is_paused = false;
};

Handle subscribe(const std::shared_ptr<Il::Core>& core, WatchRequest request, bool relists, Watcher watcher) {
  const auto subscription = std::make_shared<Subscription>(*core, std::move(watcher));
  core->io->loop().post([subscription, relists, request = std::move(request)]() mutable {
    subscription->start(std::move(request), relists);
  });
  return on_release([core, subscription] {
    subscription->watcher.cancel();
    core->io->loop().post([subscription] { subscription->feed.reset(); });
  });
}

// Each of these starts one call on the client's thread.
auto getting(const std::string& topic, const std::string& key) {
  return [topic, key](Client& client, Done<EntryPtr> done) { client.get(topic, key, std::move(done)); };
}
auto listing(const std::string& topic, const Range& range) {
  return [topic, range](Client& client, Done<Listing> done) { client.list(topic, range, std::move(done)); };
}
auto committing(Transaction transaction) {
  transaction.ticket = {};
  return [transaction = std::move(transaction)](Client& client, Done<Commit> done) mutable {
    client.commit(std::move(transaction), std::move(done));
  };
}

Result<Revision> revision_of(const Result<Commit>& commit) {
  if (!commit) return commit.error();
  return commit->outcomes[0].revision;
}

}  // namespace

Il::Il(const Options& options) : core_(std::make_shared<Core>(std::make_shared<client::Runner>())) {
  Options own = options;
  if (options.on_connection) {
    core_->on_connection = std::make_shared<Done<>>(options.on_connection);
    own.on_connection = [core = core_.get()](const Result<>& state) {
      core->callbacks.loop().post([done = core->on_connection, state] { (*done)(state); });
    };
  }
  core_->io->run([&] { core_->client = client::make_remote(core_->io->loop(), own); });
}

std::string Il::il_id() const {
  std::string id;
  core_->io->run([&] { id = core_->client->il_id(); });
  return id;
}

Result<EntryPtr> Il::get(const std::string& topic, const std::string& key) {
  return core_->wait_for<EntryPtr>(getting(topic, key));
}

Result<Listing> Il::list(const std::string& topic, const Range& range) {
  return core_->wait_for<Listing>(listing(topic, range));
}

Result<Commit> Il::commit(Transaction transaction) {
  return core_->wait_for<Commit>(committing(std::move(transaction)));
}

void Il::get(const std::string& topic, const std::string& key, Done<EntryPtr> done) {
  core_->call(getting(topic, key), std::move(done));
}

void Il::list(const std::string& topic, const Range& range, Done<Listing> done) {
  core_->call(listing(topic, range), std::move(done));
}

void Il::commit(Transaction transaction, Done<Commit> done) {
  core_->call(committing(std::move(transaction)), std::move(done));
}

void Il::put(const std::string& topic, const std::string& key, std::string json, Done<Commit> done) {
  commit(std::move(Transaction{}.put(topic, key, std::move(json))), std::move(done));
}

Result<Revision> Il::put(const std::string& topic, const std::string& key, std::string json) {
  return revision_of(commit(std::move(Transaction{}.put(topic, key, std::move(json)))));
}

Result<Revision> Il::put_if(const std::string& topic, const std::string& key, std::string json,
                            Revision expected) {
  return revision_of(
      commit(std::move(Transaction{}.require(topic, key, expected).put(topic, key, std::move(json)))));
}

Result<bool> Il::erase(const std::string& topic, const std::string& key) {
  const auto revision = revision_of(commit(Transaction{}.erase(topic, key)));
  if (!revision) return revision.error();
  return *revision != 0;
}

Result<> Il::create_topic(const std::string& topic, const TopicOptions& options) {
  Transaction transaction;
  // An older program that starts beside a newer one must not take the newer one's fields away.
  for (const auto& [name, text] : options.type.files) {
    transaction.put(il::types_topic, name, dump({{"proto", text}, {"keepNewer", true}}));
  }
  const il::TopicConfig config{
      topic, options.persistent, options.key_field, options.requests, options.type.name, options.type.file};
  const auto made = commit(std::move(transaction.put(il::topics_topic, topic, il::to_text(config))));
  return made ? Result<>{} : made.error();
}

Result<> Il::remove_topic(const std::string& topic) {
  const auto removed = erase(il::topics_topic, topic);
  return removed ? Result<>{} : removed.error();
}

Result<std::string> Il::type_of(const std::string& topic) {
  const auto listed = get(il::topics_topic, topic);
  if (!listed) return listed.error();
  const std::string type = text_of(dig(json_of((*listed)->value), "dataType"));
  return type == "json" ? "" : type;
}

Handle Il::watch(WatchRequest request, Watcher watcher) {
  return subscribe(core_, std::move(request), false, std::move(watcher));
}

Handle Il::follow(WatchRequest request, Watcher watcher) {
  return subscribe(core_, std::move(request), true, std::move(watcher));
}

Handle Il::after(std::chrono::milliseconds delay, std::function<void()> work) {
  const auto guarded = std::make_shared<client::Cancellable<>>(std::move(work));
  net::EventLoop& loop = core_->callbacks.loop();
  if (delay <= delay.zero()) {
    loop.post([guarded] { (*guarded)(); });
    return on_release([core = core_, guarded] { guarded->cancel(); });
  }
  const auto timer = std::make_shared<Handle>();
  delay = std::min<std::chrono::milliseconds>(delay, for_ever);
  loop.post([&loop, guarded, timer, delay] { *timer = loop.after(delay, [guarded] { (*guarded)(); }); });
  return on_release([core = core_, guarded, timer] {
    guarded->cancel();
    core->callbacks.loop().post([timer] { timer->reset(); });
  });
}

}  // namespace af
