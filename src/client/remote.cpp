#include "client/remote.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>

#include "base/text.hpp"
#include "client/dialer.hpp"
#include "client/sendable.hpp"
#include "wire/frames.hpp"

namespace af::client {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t send_block = 256 << 10;
/// afd keeps a receipt for an hour.
constexpr Duration longest_resend = 30min;
/// A node of a cluster says something every second.
constexpr int longest_silence_seconds = 4;

struct GetCall {
  std::string topic;
  std::string key;
  Done<EntryPtr> done;
};
struct ListCall {
  std::string topic;
  Range range;
  Done<Listing> done;
  Listing parts;
};
struct CommitCall {
  Transaction transaction;
  Done<Commit> done;
  std::optional<std::uint32_t> slot;
  /// 0 until it is sent.
  Revision first_sent = 0;
};
struct Call {
  std::variant<GetCall, ListCall, CommitCall> what;
  Instant begun;
};

struct Watch {
  WatchRequest request;
  Watcher watcher;
  /// On the present connection.
  std::uint64_t id = 0;
};
using WatchPtr = std::shared_ptr<Watch>;

/// What belongs to one connection. Reads and writes under way keep it alive.
struct Link {
  net::StreamPtr stream;
  std::vector<char> block = std::vector<char>(send_block);
  std::string input;
  std::string output;
  std::string in_flight;
  bool flushing = false;
  /// 0 until afd has said hello.
  Revision began_at = 0;
  /// The first call that has not been sent on it.
  std::uint64_t unsent = 0;
  int silent_seconds = 0;
  /// The last one, whether or not its watch is still there; and whether that is whole.
  Result<Update> update;
  bool has_whole_update = true;
};
using LinkPtr = std::shared_ptr<Link>;

class Remote final : public Client {
 public:
  Remote(net::EventLoop& loop, const Options& options)
      : loop_(loop),
        dialer_(loop, options),
        timeout_(std::min<Duration>(options.timeout, 24h)),
        on_connection_(options.on_connection) {
    for (std::uint32_t slot = wire::slots; slot > 0; --slot) free_slots_.push_back(slot - 1);
    loop.post(lifetime_.guard([this] { connect(); }));
  }
  ~Remote() override {
    if (link_) link_->stream->close();
  }

  std::string il_id() const override { return il_id_; }

  void get(const std::string& topic, const std::string& key, Done<EntryPtr> done) override {
    if (const auto checked = check_texts({topic, key}); !checked) return done(checked.error());
    begin({GetCall{topic, key, std::move(done)}});
  }
  void list(const std::string& topic, const Range& range, Done<Listing> done) override {
    if (const auto checked = check_texts({topic, range.prefix, range.after}); !checked) {
      return done(checked.error());
    }
    begin({ListCall{topic, range, std::move(done)}});
  }
  void commit(Transaction transaction, Done<Commit> done) override {
    if (const auto checked = check_sendable(transaction); !checked) return done(checked.error());
    begin({CommitCall{std::move(transaction), std::move(done)}});
  }

  Handle watch(WatchRequest request, Watcher watcher) override {
    // One pattern too many is enough to be refused.
    request.topics.resize(std::min(request.topics.size(), limit::patterns + 1));
    if (const auto checked = check_texts({join(request.topics), request.key}); !checked) {
      watcher(checked.error());
      return nullptr;
    }
    const auto watch = std::make_shared<Watch>(Watch{std::move(request), std::move(watcher)});
    start_watch(watch);
    connect();
    return on_release(lifetime_.guard([this, watch] {
      if (watches_.erase(watch->id) == 0 || !is_ready()) return;
      auto& frame = sent_.fresh<wire::Request>();
      frame.set_cancel(true);
      send(watch->id, frame);
    }));
  }

 private:
  using Calls = std::map<std::uint64_t, Call>;

  bool is_ready() const { return link_ && link_->began_at != 0; }

  void begin(Call call) {
    call.begun = loop_.instant();
    calls_.emplace_hint(calls_.end(), ++last_id_, std::move(call));
    if (!clock_) clock_ = loop_.after(timeout_, [this] { expire_calls(); });
    is_ready() ? send_calls() : connect();
  }

  void start_watch(const WatchPtr& watch) {
    watch->id = ++last_id_;
    watches_.emplace(watch->id, watch);
    if (!is_ready()) return;
    auto& frame = sent_.fresh<wire::Request>();
    wire::encode(watch->request, *frame.mutable_watch());
    frame.mutable_watch()->set_takes_same_update(true);
    send(watch->id, frame);
  }

  /// Returns false if it has to wait for a slot.
  bool encode_call(Call& call, wire::Request& frame) {
    if (const auto* get = std::get_if<GetCall>(&call.what)) {
      frame.mutable_get()->set_topic(get->topic);
      frame.mutable_get()->set_key(get->key);
    } else if (auto* list = std::get_if<ListCall>(&call.what)) {
      list->parts = {};
      frame.mutable_list()->set_topic(list->topic);
      frame.mutable_list()->set_prefix(list->range.prefix);
      frame.mutable_list()->set_after(list->range.after);
      frame.mutable_list()->set_limit(list->range.limit);
      frame.mutable_list()->set_bytes(list->range.bytes);
    } else {
      auto& commit = std::get<CommitCall>(call.what);
      if (!commit.slot) {
        if (free_slots_.empty()) return false;
        commit.slot = free_slots_.back();
        free_slots_.pop_back();
      }
      wire::encode(commit.transaction, *frame.mutable_commit());
      frame.mutable_commit()->set_slot(*commit.slot);
      frame.mutable_commit()->set_first_sent(commit.first_sent);
      if (commit.first_sent == 0) commit.first_sent = link_->began_at;
    }
    return true;
  }

  void send_calls() {
    for (auto at = calls_.lower_bound(link_->unsent); at != calls_.end() && link_->output.size() < send_block;
         ++at) {
      auto& frame = sent_.fresh<wire::Request>();
      if (!encode_call(at->second, frame)) return;
      link_->unsent = at->first + 1;
      send(at->first, frame);
    }
  }

  /// Not at once: all that is asked in this turn of the loop shares one message.
  void send(std::uint64_t id, wire::Request& frame) {
    frame.set_id(id);
    wire::append_frame(frame, link_->output);
    if (!std::exchange(link_->flushing, true)) loop_.post(while_linked([this] { flush(); }));
  }

  template <class Callback>
  std::function<void()> while_linked(Callback callback) {
    return lifetime_.guard([this, link = link_, callback] {
      if (link == link_) callback();
    });
  }

  void flush() {
    send_calls();
    link_->flushing = !link_->output.empty();
    if (!link_->flushing) return;
    link_->in_flight.clear();
    std::swap(link_->output, link_->in_flight);
    link_->stream->write(link_->in_flight, lifetime_.guard([this, link = link_](const Result<>& written) {
      if (link == link_) written ? flush() : lose_link(written.error());
    }));
  }

  void read() {
    link_->stream->read(link_->block, lifetime_.guard([this, link = link_](const Result<std::size_t>& size) {
      if (link != link_) return;
      if (!size) return lose_link(size.error());
      link->silent_seconds = 0;
      link->input.append(link->block.data(), *size);
      std::string_view rest = link->input;
      while (link == link_) {
        const auto frame = wire::take_frame(rest, INT32_MAX);
        if (frame && !*frame) break;
        auto& answer = received_.fresh<wire::Answer>();
        if (!frame || !answer.ParseFromArray((*frame)->data(), static_cast<int>((*frame)->size()))) {
          return lose_link({Code::unavailable, "the answer is not one that afd gives"});
        }
        take(answer);
      }
      if (link != link_) return;
      link->input.erase(0, link->input.size() - rest.size());
      if (is_ready()) send_calls();
      read();
    }));
  }

  void take(wire::Answer& answer) {
    if (const auto call = calls_.find(answer.id()); call != calls_.end()) {
      take_result(call, answer);
    } else if (answer.has_update() || answer.has_same_update()) {
      take_update(answer);
    } else if (const auto ended =
                   answer.has_error() ? watches_.extract(answer.id()) : decltype(watches_)::node_type()) {
      ended.mapped()->watcher(wire::decode(*answer.mutable_error()));
    } else if (answer.has_hello()) {
      greet(answer.hello());
    } else if (answer.has_members()) {
      const wire::Members& members = answer.members();
      dialer_.learn({members.urls().begin(), members.urls().end()}, members.authority());
      listen_for_silence();
    } else if (answer.has_progress()) {
      for (const auto& [id, watched] : watches_) {
        if (id <= answer.watches_until()) watched->request.after = wire::decode(answer.progress());
      }
    } else if (answer.id() == 0 && answer.has_error()) {
      lose_link(wire::decode(*answer.mutable_error()));
    }
  }

  void listen_for_silence() {
    silence_ = loop_.after(
        1s, while_linked([this] {
          const bool is_gone = ++link_->silent_seconds > longest_silence_seconds && dialer_.has_choice();
          is_gone ? lose_link({Code::unavailable, "it has fallen silent"}) : listen_for_silence();
        }));
  }

  Call end_call(Calls::iterator call) {
    Call ended = std::move(calls_.extract(call).mapped());
    const auto* commit = std::get_if<CommitCall>(&ended.what);
    if (commit != nullptr && commit->slot) free_slots_.push_back(*commit->slot);
    return ended;
  }

  void take_result(Calls::iterator call, wire::Answer& answer) {
    if (auto* list = std::get_if<ListCall>(&call->second.what); list != nullptr && answer.has_listing()) {
      list->parts.cursor = wire::decode(answer.listing().cursor());
      for (wire::Entry& entry : *answer.mutable_listing()->mutable_entries()) {
        list->parts.entries.push_back(wire::decode(entry));
      }
      if (answer.more()) return;
    }
    Call ended = end_call(call);
    if (answer.has_error()) {
      std::visit([&](auto& each) { each.done(wire::decode(*answer.mutable_error())); }, ended.what);
    } else if (auto* get = std::get_if<GetCall>(&ended.what)) {
      get->done(wire::decode(*answer.mutable_entry()));
    } else if (auto* list = std::get_if<ListCall>(&ended.what)) {
      list->done(std::move(list->parts));
    } else {
      std::get<CommitCall>(ended.what).done(wire::decode(*answer.mutable_commit()));
    }
  }

  /// The parts of a long one follow each other.
  void take_update(wire::Answer& answer) {
    const LinkPtr link = link_;
    Update& update = *link->update;
    if (answer.has_update()) {
      if (std::exchange(link->has_whole_update, !answer.more())) update.events.clear();
      for (wire::Event& event : *answer.mutable_update()->mutable_events()) {
        update.events.push_back(wire::decode(event));
      }
      if (answer.more()) return;
      update.cursor = wire::decode(answer.update().cursor());
      update.snapshot = answer.update().snapshot();
    }
    if (const auto found = watches_.find(answer.id()); found != watches_.end()) {
      const WatchPtr watch = found->second;
      watch->request.after = update.cursor;
      watch->watcher(link->update);
    }
    if (update.events.size() > 1) update = {};
  }

  /// Ends a call that has had no answer.
  void give_up(Calls::iterator call, const Error& cause) {
    Call ended = end_call(call);
    const auto* commit = std::get_if<CommitCall>(&ended.what);
    const bool is_open = commit != nullptr && commit->first_sent != 0 && !commit->transaction.dry_run;
    const Error error =
        is_open ? Error{Code::in_doubt, "The write may or may not have been applied. " + cause.message}
                : cause;
    std::visit([&](auto& each) { each.done(error); }, ended.what);
  }

  void expire_calls() {
    clock_ = nullptr;
    while (!calls_.empty()) {
      const Duration left = calls_.begin()->second.begun + timeout_ - loop_.instant();
      if (left > Duration{}) {
        clock_ = loop_.after(left, [this] { expire_calls(); });
        return;
      }
      // Its slot is given to another, so the connection must not bring it to afd after that one.
      if (link_) lose_link({Code::unavailable, "no answer"});
      give_up(calls_.begin(), {Code::unavailable, "The IL did not answer in time: " + trouble_ + "."});
    }
  }

  void connect() {
    if (link_ || std::exchange(dialing_, true)) return;
    dialer_.dial([this](net::Opened stream) {
      if (!stream) {
        // An afd declines only after it has waited for etcd itself, so calls need not wait any longer.
        for (std::size_t left = stream.error().is_declined ? calls_.size() : 0; left > 0 && !calls_.empty();
             --left) {
          give_up(calls_.begin(), stream.error().cause);
        }
        return wait_and_connect(stream.error().cause);
      }
      link_ = std::make_shared<Link>(Link{std::move(*stream)});
      read();
    });
  }

  void greet(const wire::Hello& hello) {
    if (hello.protocol() != wire::protocol) {
      return lose_link({Code::unavailable, fmt::format("it speaks protocol {}, and this library {}",
                                                       hello.protocol(), wire::protocol)});
    }
    const bool is_other =
        std::exchange(epoch_, hello.cursor().epoch()) != hello.cursor().epoch() || il_id_ != hello.il_id();
    il_id_ = hello.il_id();
    std::vector<std::uint64_t> lost;
    for (const auto& [id, call] : calls_) {
      const auto* commit = std::get_if<CommitCall>(&call.what);
      if (commit != nullptr && commit->first_sent != 0 &&
          (is_other || loop_.instant() - call.begun > longest_resend)) {
        lost.push_back(id);
      }
    }
    for (const std::uint64_t id : lost) {
      give_up(calls_.find(id), {Code::unavailable, "The IL that is there now has no record of it."});
    }
    link_->began_at = hello.cursor().revision();
    pause_ = {};
    trouble_ = "it is connected, but busy";
    if (on_connection_) on_connection_({});
    // Watches go first, so that they have seen a write by the time it is answered.
    for (const auto& [id, watch] : std::exchange(watches_, {})) start_watch(watch);
    send_calls();
  }

  void lose_link(const Error& cause) {
    std::exchange(link_, nullptr)->stream->close();
    const Error failure{Code::unavailable, dialer_.url() + ": " + cause.message};
    dialer_.pass_over();
    wait_and_connect(failure);
  }

  void wait_and_connect(const Error& failure) {
    if (std::exchange(trouble_, failure.message) != failure.message && on_connection_) {
      on_connection_(failure);
    }
    if (failure.code == Code::unauthenticated) {
      while (!calls_.empty()) give_up(calls_.begin(), failure);
      while (!watches_.empty()) watches_.extract(watches_.begin()).mapped()->watcher(failure);
    }
    pause_ = std::clamp<Duration>(pause_ * 2, 5ms, 500ms);
    retry_ = loop_.after(pause_, [this, is_wanted = failure.code != Code::unauthenticated] {
      dialing_ = false;
      if (is_wanted || !calls_.empty() || !watches_.empty()) connect();
    });
  }

  net::EventLoop& loop_;
  Dialer dialer_;
  Duration timeout_;
  Done<> on_connection_;
  std::string il_id_;
  std::uint64_t epoch_ = 0;

  /// In the order in which they were made, which is that of their time-outs too.
  Calls calls_;
  std::map<std::uint64_t, WatchPtr> watches_;
  std::uint64_t last_id_ = 0;
  std::vector<std::uint32_t> free_slots_;
  Handle clock_;

  LinkPtr link_;
  /// From the start of a dial to the end of the pause after its failure, or after its connection's.
  bool dialing_ = false;
  std::string trouble_ = "no connection yet";
  Duration pause_{};
  Handle retry_;
  Handle silence_;
  wire::Scratch sent_;
  wire::Scratch received_;
  Lifetime lifetime_;
};

}  // namespace

std::unique_ptr<Client> make_remote(net::EventLoop& loop, const Options& options) {
  return std::make_unique<Remote>(loop, options);
}

}  // namespace af::client
