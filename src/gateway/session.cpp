#include "gateway/session.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/crypto.hpp"
#include "base/feed.hpp"
#include "base/text.hpp"
#include "gateway/outbox.hpp"
#include "net/websocket.hpp"

namespace af::gateway {
namespace {

/// Beyond it, watches pause, and later catch up from the IL's history.
constexpr std::size_t most_unsent_bytes = std::size_t{16} << 20;
/// Beyond these, requests wait in the kernel.
constexpr std::size_t unsent_for_requests = std::size_t{1} << 20;
constexpr std::size_t most_committing_bytes = std::size_t{8} << 20;
constexpr Duration session_patience = std::chrono::seconds(60);
constexpr Duration longest_silence = std::chrono::seconds(1);
constexpr Duration session_tick = std::chrono::milliseconds(250);

std::string described(const Transaction& transaction) {
  return transaction.operations.empty() ? "commit" : "commit " + transaction.operations[0].topic;
}

}  // namespace

class Sessions::Session : public std::enable_shared_from_this<Session> {
 public:
  Session(Sessions& all, net::StreamPtr stream, CallerPtr its_caller, std::string name, std::string peer)
      : caller(std::move(its_caller)),
        all_(all),
        stream_(std::move(stream)),
        name_(std::move(name)),
        peer_(std::move(peer)),
        charge_(caller),
        connection_(caller->store.is_shared() && !name_.empty() ? std::stoull(random_hex(7), nullptr, 16) + 1
                                                                : 0),
        connected_at_(caller->store.cursor().revision),
        fresh_until_(caller->store.is_shared() ? 0 : UINT64_MAX) {}

  void start() {
    outbox_.add(0, [&](wire::Answer& answer) {
      wire::Hello& hello = *answer.mutable_hello();
      hello.set_protocol(wire::protocol);
      hello.set_il_id(caller->client->il_id());
      wire::encode(caller->store.cursor(), *hello.mutable_cursor());
      hello.set_principal(caller->principal.name);
    });
    name_members();
    step();
  }

  void name_members() {
    if (all_.members_.empty()) return;
    outbox_.add(0, [&](wire::Answer& answer) {
      answer.mutable_members()->mutable_urls()->Add(all_.members_.begin(), all_.members_.end());
      answer.mutable_members()->set_authority(all_.authority_);
    });
    has_named_members_ = true;
    wake();
  }

  void check_time() {
    if (has_named_members_ && in_flight_.empty() && ++silent_ticks_ * session_tick >= longest_silence) {
      outbox_.add(0, [](wire::Answer&) {});
      wake();
    }
    if (!in_flight_.empty() && ++stalled_ticks_ * session_tick > session_patience) return close();
    const Cursor now = caller->store.cursor();
    const auto is_paused = [](const auto& each) { return each.second->is_paused(); };
    if (feeds_.empty() || now == reported_ || outbox_.bytes() > 0 || std::ranges::any_of(feeds_, is_paused)) {
      return;
    }
    reported_ = now;
    outbox_.add(0, [&](wire::Answer& answer) {
      wire::encode(now, *answer.mutable_progress());
      answer.set_watches_until(last_watch_);
    });
    wake();
  }

  /// It may be called from within a watch, so what it has goes only with the session itself.
  void close() {
    if (std::exchange(is_closed_, true)) return;
    stream_->close();
    all_.loop_.post([self = shared_from_this()] { self->feeds_.clear(); });
    all_.named_.erase({caller->principal.name, name_});
    all_.sessions_.erase(shared_from_this());
  }

  const CallerPtr caller;

 private:
  bool takes_requests() const {
    return !is_ending_ && !is_yielding_ && outbox_.bytes() < unsent_for_requests &&
           outbox_.pinned_bytes() == 0 && committing_bytes_ < most_committing_bytes;
  }

  /// Not at once: all that becomes ready in this turn of the loop shares one message.
  void wake() {
    if (is_closed_ || std::exchange(is_woken_, true)) return;
    all_.woken_.add([self = shared_from_this()] {
      self->is_woken_ = self->is_yielding_ = false;
      self->step();
    });
  }

  void step() {
    if (is_closed_) return;
    if (std::exchange(has_idle_feeds_, false)) tend_feeds();
    const bool needs_input = take_requests();
    charge_.set(2 * Charge::connection_bytes + input_.capacity() + in_flight_.size() + outbox_.bytes() +
                outbox_.pinned_bytes() + committing_bytes_ + feeds_.size() * sizeof(Feed) * 4);
    if (needs_input && input_.size() > unsent_for_requests) {
      if (const auto within = caller->check_budget(); !within) end_with(within.error());
    }
    if (in_flight_.empty()) write();
    if (!needs_input || is_ending_ || is_closed_ || std::exchange(is_reading_, true)) return;
    stream_->read(block_, [self = shared_from_this()](const Result<std::size_t>& size) {
      self->is_reading_ = false;
      if (!size || *size == 0) return self->close();
      self->input_.append(self->block_.data(), *size);
      self->received_ += *size;
      self->step();
    });
  }

  void write() {
    in_flight_ = outbox_.take();
    stalled_ticks_ = 0;
    if (in_flight_.empty()) return is_ending_ ? close() : void();
    silent_ticks_ = 0;
    stream_->write(in_flight_, [self = shared_from_this()](const Result<>& written) {
      self->in_flight_.clear();
      written ? self->step() : self->close();
    });
  }

  void tend_feeds() {
    std::erase_if(feeds_, [](const auto& each) { return each.second->has_ended(); });
    for (const auto& [id, feed] : feeds_) {
      if (outbox_.bytes() < most_unsent_bytes / 2) feed->resume();
      has_idle_feeds_ |= feed->is_paused();
    }
  }

  /// One check of the log's head serves all the reads that have arrived so far.
  void catch_up() {
    if (std::exchange(asked_until_, received_) == received_) return;
    caller->store.catch_up([self = shared_from_this(), until = received_](const Result<>& caught_up) {
      if (!caught_up) return self->close();
      self->fresh_until_ = std::max(self->fresh_until_, until);
      self->step();
    });
  }

  /// Returns true if it has use for more input.
  bool take_requests() {
    std::string_view rest = input_;
    bool needs_input = false;
    while (takes_requests() && !needs_input) {
      const std::string_view unread = rest;
      const auto frame = wire::take_frame(rest, limit::request_bytes);
      needs_input = frame && !*frame;
      if (needs_input) continue;
      auto& request = scratch_.fresh<wire::Request>();
      const Result<> parsed = frame ? wire::parse_request(**frame, request) : frame.error();
      if (parsed && received_ - rest.size() > fresh_until_ && !request.has_commit()) {
        rest = unread;
        catch_up();
        needs_input = rest.size() < unsent_for_requests;
        break;
      }
      parsed ? handle(request, (*frame)->size()) : end_with(parsed.error());
    }
    input_.erase(0, input_.size() - rest.size());
    if (input_.empty() && input_.capacity() > unsent_for_requests) {
      input_.shrink_to_fit();
      scratch_.fresh<wire::Request>();
    }
    return needs_input;
  }

  void end_with(const Error& error) {
    is_ending_ = true;
    feeds_.clear();
    fail(0, error, {});
  }

  void fail(std::uint64_t id, const Error& error, const std::string& what) {
    if (error.code == Code::forbidden && all_.on_refusal_) {
      all_.on_refusal_({caller->principal.name, peer_, what, error.message});
    }
    outbox_.add(id, [&](wire::Answer& answer) { wire::encode(error, *answer.mutable_error()); });
  }

  void handle(wire::Request& request, std::size_t size) {
    const std::uint64_t id = request.id();
    if (request.has_cancel()) {
      feeds_.erase(id);
    } else if (request.has_get()) {
      caller->client->get(
          request.get().topic(), request.get().key(), [this, &request](const Result<EntryPtr>& entry) {
            if (!entry) return fail(request.id(), entry.error(), "get " + request.get().topic());
            outbox_.add(request.id(),
                        [&](wire::Answer& answer) { wire::encode(**entry, *answer.mutable_entry()); });
          });
    } else if (const auto within = caller->check_budget(); !within) {
      fail(id, within.error(), {});
    } else if (request.has_list()) {
      const wire::List& list = request.list();
      caller->client->list(list.topic(),
                           {list.prefix(), list.after(), list.has_limit() ? list.limit() : Range{}.limit,
                            list.has_bytes() ? list.bytes() : Range{}.bytes},
                           [&](Result<Listing> listing) {
                             listing ? outbox_.add_listing(id, std::move(*listing))
                                     : fail(id, listing.error(), "list " + list.topic());
                           });
    } else if (request.has_commit()) {
      commit(id, *request.mutable_commit(), size);
    } else if (request.has_watch()) {
      watch(id, wire::decode(*request.mutable_watch()), request.watch().takes_same_update());
    } else {
      fail(id, {Code::invalid, "The request has no call that this afd knows."}, {});
    }
  }

  /// Before its first write, so that nothing that an earlier connection still brings comes after that.
  void take_over(const Ticket& first) {
    const Transaction takeover{.ticket = {name_, 0, 0, connected_at_, connection_, connected_at_}};
    caller->client->commit(
        takeover, [self = shared_from_this(), resends = first.first_sent != 0](const Result<Commit>& result) {
          if (result) return;
          self->has_taken_over_ = false;
          // To one that is sent again, "full" would say that it was never applied.
          if (resends || result.error().code != Code::storage_full) self->close();
        });
  }

  void commit(std::uint64_t id, wire::Transaction& given, std::size_t size) {
    auto transaction = wire::decode(given);
    if (given.has_slot() && (name_.empty() || given.slot() >= wire::slots)) {
      transaction =
          Error{Code::invalid, fmt::format("A slot is below {}, and needs /_/ws?session=NAME.", wire::slots)};
    }
    if (given.memo().size() > limit::key_bytes) {
      transaction = Error{Code::too_large, fmt::format("A memo may have up to {} bytes.", limit::key_bytes)};
    }
    if (!transaction) return fail(id, transaction.error(), {});
    // Even without a slot, the session says which transactions have an order.
    transaction->ticket = {name_.empty() ? fmt::format("-{}", fmt::ptr(this)) : name_,
                           given.slot(),
                           given.has_slot() ? id : 0,
                           given.has_slot() ? given.first_sent() : 0,
                           connection_,
                           connected_at_};
    if (connection_ != 0 && !transaction->dry_run && !std::exchange(has_taken_over_, true)) {
      take_over(transaction->ticket);
    }
    const std::size_t parts = transaction->operations.size();
    const std::size_t weight = size + 1024 + sizeof(Operation) * (parts + transaction->conditions.size());
    committing_bytes_ += weight;
    auto answer = [self = shared_from_this(), id, weight, parts,
                   what = described(*transaction)](Result<Commit> result) {
      self->committing_bytes_ -= weight;
      // The connection is out of date; the next one gets the true answer.
      if (!result && result.error().code == Code::unauthenticated) self->close();
      if (self->is_closed_) return;
      self->wake();
      if (!result) return self->fail(id, result.error(), what);
      result->outcomes.resize(parts);
      self->outbox_.add(id, [&](wire::Answer& out) { wire::encode(*result, *out.mutable_commit()); });
    };
    caller->client->commit(std::move(*transaction), std::move(answer));
  }

  void watch(std::uint64_t id, WatchRequest request, bool may_refer) {
    tend_feeds();
    if (feeds_.contains(id)) return end_with({Code::invalid, "The id is that of an open watch."});
    if (feeds_.size() >= limit::watches) {
      return fail(
          id, {Code::too_large, fmt::format("A connection may have up to {} watches.", limit::watches)}, {});
    }
    const auto deliver = [this, id, may_refer, what = "watch " + join(request.topics).substr(0, 200)](
                             const Result<Update>& update) {
      if (is_closed_) return;
      update ? outbox_.add_update(id, *update, may_refer) : fail(id, update.error(), what);
      has_idle_feeds_ |= !update;
      wake();
    };
    const auto is_behind = [this] {
      const bool is_full = outbox_.bytes() > most_unsent_bytes ||
                           (outbox_.bytes() > unsent_for_requests && !caller->check_budget());
      has_idle_feeds_ |= is_full;
      return is_full;
    };
    last_watch_ = id;
    // Going through the history takes a while, so others get their turn before the next request.
    is_yielding_ = request.after.has_value();
    if (is_yielding_) wake();
    (feeds_[id] = std::make_unique<Feed>(*caller->client, std::move(request), false, deliver, is_behind))
        ->resume();
  }

  Sessions& all_;
  net::StreamPtr stream_;
  std::string name_;
  std::string peer_;
  Charge charge_;
  /// See `Ticket`.
  std::uint64_t connection_;
  Revision connected_at_;
  bool has_taken_over_ = false;

  /// Counts of input bytes. Reads among the first `fresh_until_` may be answered from this node's state.
  std::uint64_t received_ = 0;
  std::uint64_t asked_until_ = 0;
  std::uint64_t fresh_until_;

  std::vector<char> block_ = std::vector<char>(Charge::connection_bytes);
  std::string input_;
  wire::Scratch scratch_;
  Outbox outbox_;
  std::string in_flight_;
  int stalled_ticks_ = 0;
  int silent_ticks_ = 0;
  bool has_named_members_ = false;
  std::size_t committing_bytes_ = 0;

  std::map<std::uint64_t, std::unique_ptr<Feed>> feeds_;
  bool has_idle_feeds_ = false;
  std::uint64_t last_watch_ = 0;
  Cursor reported_;

  bool is_reading_ = false;
  bool is_woken_ = false;
  bool is_yielding_ = false;
  /// It closes once the outbox is sent.
  bool is_ending_ = false;
  bool is_closed_ = false;
};

Sessions::Sessions(Loop& loop, OnRefusal on_refusal) : loop_(loop), on_refusal_(std::move(on_refusal)) {}

Sessions::~Sessions() {
  close_all();
}

void Sessions::name_members(std::vector<std::string> urls, std::string authority) {
  if (urls == members_ && authority == authority_) return;
  members_ = std::move(urls);
  authority_ = std::move(authority);
  for (const auto& session : sessions_) session->name_members();
}

void Sessions::close_all() {
  while (!sessions_.empty()) std::shared_ptr(*sessions_.begin())->close();
}

void Sessions::serve(net::StreamPtr stream, CallerPtr caller, const std::string& name, std::string peer) {
  if (caller->is_dismissed) return stream->close();
  const std::pair key(caller->principal.name, name);
  // What the earlier connection still brings could otherwise be applied after its repeat was refused.
  if (const auto earlier = named_.find(key); earlier != named_.end()) {
    earlier->second->shared_from_this()->close();
  }
  const auto session =
      std::make_shared<Session>(*this, std::move(stream), std::move(caller), name, std::move(peer));
  if (!name.empty()) named_[key] = session.get();
  sessions_.insert(session);
  if (!ticker_) tick();
  session->start();
}

void Sessions::close_dismissed() {
  for (const auto& session : std::vector(sessions_.begin(), sessions_.end())) {
    if (session->caller->is_dismissed) session->close();
  }
}

void Sessions::tick() {
  for (const auto& session : std::vector(sessions_.begin(), sessions_.end())) session->check_time();
  ticker_ = sessions_.empty() ? nullptr : loop_.after(session_tick, [this] { tick(); });
}

void add_session_route(Router& router, net::EventLoop& loop, Sessions& sessions) {
  router.add({"GET", "/_/ws", {"session"}, [&loop, &sessions](const ExchangePtr& exchange) {
                const std::string& name = exchange->parameter("session");
                if (name.size() > 64 || !is_word(name, "")) {
                  throw Error{Code::invalid, "A session's name is up to 64 letters and digits."};
                }
                net::StreamPtr stream = equal_ignoring_case(exchange->request.header("Upgrade"), "websocket")
                                            ? exchange->take_stream()
                                            : nullptr;
                if (!stream) {
                  throw Error{
                      Code::invalid,
                      "This path takes a WebSocket, as the first request of its connection. See il.proto."};
                }
                const std::string peer = stream->peer();
                net::accept_websocket(
                    loop, std::move(stream), exchange->request,
                    [&sessions, caller = exchange->caller, name, peer](const Result<net::StreamPtr>& opened) {
                      if (opened) sessions.serve(*opened, caller, name, peer);
                    });
              }});
}

}  // namespace af::gateway
