#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "af/client.hpp"
#include "af/codec.hpp"

// What a program needs to work with the Integration Layer. docs/library.md is the manual.
namespace af {

struct AF_PUBLIC Options {
  /// Such as `https://10.0.0.1:7480`. They are tried in turn.
  std::vector<std::string> urls;
  std::string token;
  /// Read anew for each connection, if there is no `token`.
  std::string token_file;
  /// The authority whose certificates are trusted. Default: the system's.
  std::string ca_file;
  /// How long a call waits, also for an IL that is not up. Watches wait for ever.
  std::chrono::milliseconds timeout = std::chrono::seconds(60);
  /// Told of each connection, and of each new reason why there is none.
  Done<> on_connection;
  /// Without a token, use the admin's of an afd on this machine, if it can be read.
  bool finds_local_token = false;

  /// From `AF_URL`, `AF_TOKEN`, `AF_TOKEN_FILE` and `AF_CA_FILE`. Without them, an afd on this machine.
  static Options from_environment();
};

struct TopicOptions {
  /// If not, the values go when the IL restarts.
  bool persistent = true;
  /// The field of a value that holds its key.
  std::string key_field;
  /// Keys are requests, which a service consumes.
  bool requests = false;
  /// None for JSON.
  Type type;
};

/// A service's answer to a request.
struct Reply {
  /// JSON, or empty.
  std::string value;
  bool refused = false;
};

/// Answers one request. What it adds to `effects` is applied together with the reply, or not at all; so
/// it may be asked again about the same request.
using RequestHandler = std::function<Reply(const Entry& request, Transaction& effects)>;
using OnError = std::function<void(const Error&)>;

/// The IL, for any number of threads. Calls without a callback block. Callbacks run in order on one
/// thread that the `Il` owns, and may make blocking calls. Copies share the connection; the last one to
/// go waits for the calls that are under way.
class AF_PUBLIC Il final : public Client {
 public:
  /// Returns at once, and connects in the background. Throws an `Exception` for options that cannot work.
  explicit Il(const Options& options = Options::from_environment());

  std::string il_id() const override;

  Result<EntryPtr> get(const std::string& topic, const std::string& key);
  Result<Listing> list(const std::string& topic, const Range& range = {});
  Result<Commit> commit(Transaction transaction);
  /// Gives the key's revision.
  Result<Revision> put(const std::string& topic, const std::string& key, std::string json);
  /// Only if the key has the revision `expected`, which may be `Condition::absent` or `present`.
  Result<Revision> put_if(const std::string& topic, const std::string& key, std::string json,
                          Revision expected);
  /// Says whether there was such a key.
  Result<bool> erase(const std::string& topic, const std::string& key);
  /// Makes the topic, and registers its type, unless they are there as described.
  Result<> create_topic(const std::string& topic, const TopicOptions& options = {});
  Result<> remove_topic(const std::string& topic);
  /// The full name of the topic's Protobuf message; empty for JSON.
  Result<std::string> type_of(const std::string& topic);

  // These return at once, so many calls can be on their way together.
  void get(const std::string& topic, const std::string& key, Done<EntryPtr> done) override;
  void list(const std::string& topic, const Range& range, Done<Listing> done) override;
  void commit(Transaction transaction, Done<Commit> done) override;
  void put(const std::string& topic, const std::string& key, std::string json, Done<Commit> done);

  /// It outlasts lost connections. Once dropping the handle has returned, the watcher is not running,
  /// unless it dropped the handle itself.
  [[nodiscard]] Handle watch(WatchRequest request, Watcher watcher) override;
  /// A watch that, where `watch` would end with `list_again`, goes on with a new snapshot.
  [[nodiscard]] Handle follow(WatchRequest request, Watcher watcher);

  /// Writes a request, and waits for its reply. One that no service has consumed in time is taken back,
  /// and fails as `unavailable`. `stop` ends the wait early. `type` is as in `Operation`.
  Result<Reply> request(const std::string& topic, std::string value,
                        std::chrono::milliseconds patience = std::chrono::seconds(10), std::string type = {},
                        const std::stop_token& stop = {});
  /// Answers the topic's requests, oldest first. Each takes effect once, however many programs serve it.
  /// `on_error` learns why requests cannot be answered, as when a right is missing or the token is revoked.
  [[nodiscard]] Handle serve(const std::string& topic, RequestHandler handler, OnError on_error = {});

  /// Runs `work` among the callbacks, unless the handle was dropped.
  [[nodiscard]] Handle after(std::chrono::milliseconds delay, std::function<void()> work);

  class Core;
  explicit Il(std::shared_ptr<Core> core) : core_(std::move(core)) {}

 private:
  friend class View;
  std::shared_ptr<Core> core_;
};

/// A copy of a topic in this program's memory, which a watch keeps current. It changes by whole
/// transactions, and shows a write through the same `Il` as soon as that has returned.
class AF_PUBLIC View {
 public:
  /// Waits for the first copy.
  static Result<View> open(const Il& il, const std::string& topic);

  /// Null if there is no such key.
  EntryPtr get(const std::string& key) const;
  Listing list() const;
  /// Waits until `condition` holds, asking it after each change. Fails as `unavailable` after `patience`.
  Result<> wait_until(const std::function<bool()>& condition, std::chrono::milliseconds patience) const;
  /// The error that has ended the watch, if one has. The view then stays as it was.
  Result<> status() const;

 private:
  struct Copy;
  std::shared_ptr<Copy> copy_;
  Handle watch_;
};

template <class T>
struct Stored {
  std::string key;
  T value;
  Revision revision = 0;
};

/// A topic whose values are `T`s: Protobuf messages or, with <af/json.hpp>, whatever nlohmann/json converts.
template <class T>
class Topic {
 public:
  Topic(Il il, std::string name) : il_(std::move(il)), name_(std::move(name)) {}

  const std::string& name() const { return name_; }

  Result<> create(TopicOptions options = {}) {
    options.type = Codec<T>::type();
    return il_.create_topic(name_, options);
  }

  Result<Stored<T>> get(const std::string& key) {
    const auto entry = il_.get(name_, key);
    return entry ? read(**entry) : entry.error();
  }

  Result<std::vector<Stored<T>>> list(const Range& range = {}) {
    const auto listing = il_.list(name_, range);
    if (!listing) return listing.error();
    std::vector<Stored<T>> values;
    for (const EntryPtr& entry : listing->entries) {
      auto stored = read(*entry);
      if (!stored) return stored.error();
      values.push_back(std::move(*stored));
    }
    return values;
  }

  Result<Revision> put(const std::string& key, const T& value) { return write({}, key, value); }
  Result<Revision> put_if(const std::string& key, const T& value, Revision expected) {
    return write(Transaction{}.require(name_, key, expected), key, value);
  }
  /// Adds the put to a transaction.
  Transaction& put(Transaction& transaction, const std::string& key, const T& value) const {
    transaction.operations.push_back(
        {Operation::Kind::put, name_, key, Codec<T>::encode(value), Codec<T>::name()});
    return transaction;
  }
  Result<bool> erase(const std::string& key) { return il_.erase(name_, key); }

  Result<Reply> request(const T& value, std::chrono::milliseconds patience = std::chrono::seconds(10),
                        const std::stop_token& stop = {}) {
    return il_.request(name_, Codec<T>::encode(value), patience, Codec<T>::name(), stop);
  }

 private:
  /// The bytes of one message often parse as another, so the topic is asked once which it holds.
  Result<> check_type() {
    if (*is_checked_ || Codec<T>::name().empty()) return {};
    const auto type = il_.type_of(name_);
    if (!type) return type.error();
    if (*type != Codec<T>::name()) {
      return Error{Code::invalid,
                   "The topic " + name_ + " holds " + *type + ", not " + Codec<T>::name() + ".",
                   "",
                   "",
                   {}};
    }
    *is_checked_ = true;
    return {};
  }

  Result<Stored<T>> read(const Entry& entry) {
    if (auto typed = entry.protobuf ? check_type() : Result<>{}; !typed) return typed.error();
    auto value = decode<T>(entry);
    if (!value) return value.error();
    return Stored<T>{entry.key, std::move(*value), entry.revision};
  }

  Result<Revision> write(Transaction transaction, const std::string& key, const T& value) {
    const auto commit = il_.commit(std::move(put(transaction, key, value)));
    if (!commit) return commit.error();
    return commit->outcomes[0].revision;
  }

  Il il_;
  std::string name_;
  std::shared_ptr<std::atomic<bool>> is_checked_ = std::make_shared<std::atomic<bool>>();
};

}  // namespace af
