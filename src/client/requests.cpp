#include <algorithm>
#include <deque>

#include "base/crypto.hpp"
#include "base/json.hpp"
#include "client/core.hpp"

namespace af {
namespace {

using namespace std::chrono_literals;

/// Waits, on the client's thread, for the end of one request.
Result<Reply> await_reply(Il::Core& core, const WatchRequest& request, Duration patience,
                          const std::stop_token& stop = {}) {
  return core.wait_for<Reply>(
      [&request, &stop, patience, &loop = core.io->loop()](Client& client, const Done<Reply>& done) {
        struct Wait {
          Handle watch;
          Handle timer;
          std::optional<std::stop_callback<std::function<void()>>> on_stop;
          bool is_over = false;
        };
        const auto wait = std::make_shared<Wait>();
        const auto finish = [wait, done, &loop](Result<Reply> reply) {
          if (std::exchange(wait->is_over, true)) return;
          wait->on_stop.reset();
          loop.post([wait] { wait->watch = wait->timer = nullptr; });
          done(std::move(reply));
        };
        const auto give_up = [finish] { finish(Error{Code::unavailable, "No reply came in time."}); };
        wait->timer = loop.after(patience, give_up);
        if (stop.stop_possible()) wait->on_stop.emplace(stop, [&loop, give_up] { loop.post(give_up); });
        wait->watch = client.watch(request, [finish](const Result<Update>& update) {
          if (!update) return finish(update.error());
          for (const Event& event : update->events) {
            if (event.kind == Event::Kind::drop) {
              return finish(Error{Code::no_topic, "The topic was removed."});
            }
            if (event.kind != Event::Kind::put) {
              return finish(Reply{event.entry->value, event.kind == Event::Kind::refuse});
            }
          }
        });
      });
}

/// One topic's requests. All of it runs among the callbacks.
class RequestServer {
 public:
  RequestServer(Il il, std::string topic, RequestHandler handler, OnError on_error)
      : il_(std::move(il)),
        topic_(std::move(topic)),
        handler_(std::move(handler)),
        on_error_(std::move(on_error)) {}

  /// Returns false if the IL could not take an answer, and that is to be tried again.
  bool take(const Result<Update>& update) {
    if (!update) {
      pending_.clear();
      if (on_error_) on_error_(update.error());
      return true;
    }
    if (update->snapshot) pending_.clear();
    for (const Event& event : update->events) {
      if (event.kind == Event::Kind::put) {
        pending_.push_back(event.entry);
      } else {
        std::erase_if(pending_, [&](const EntryPtr& each) {
          return event.kind == Event::Kind::drop || each->key == event.entry->key;
        });
      }
    }
    if (update->snapshot) {
      std::ranges::stable_sort(pending_, {}, [](const EntryPtr& entry) { return entry->revision; });
    }
    for (; !pending_.empty(); pending_.pop_front()) {
      if (!answer(*pending_.front())) return false;
    }
    return true;
  }

 private:
  Result<Commit> consume(const Entry& request, Transaction transaction, Reply reply) {
    transaction.conditions.insert(transaction.conditions.begin(), {topic_, request.key, request.revision});
    transaction.operations.push_back({reply.refused ? Operation::Kind::refuse : Operation::Kind::erase,
                                      topic_, request.key, std::move(reply.value)});
    return il_.commit(std::move(transaction));
  }

  Result<Commit> carry_out(const Entry& request) {
    Transaction effects;
    try {
      Reply reply = handler_(request, effects);
      return consume(request, std::move(effects), std::move(reply));
    } catch (const std::exception& thrown) {
      // To try again would hold up all later requests for as long as whatever the handler asked is away.
      return Error{Code::invalid, thrown.what()};
    }
  }

  bool answer(const Entry& request) {
    const auto is_passing = [](const Error& error) {
      return error.code == Code::unavailable || error.code == Code::in_doubt ||
             error.code == Code::storage_full;
    };
    constexpr int most_attempts = 100;
    Result<Commit> done = carry_out(request);
    // The condition that failed is the handler's own, unless another program has consumed the request.
    for (int attempt = 1; !done && done.error().code == Code::condition_failed && attempt < most_attempts;
         ++attempt) {
      const auto still =
          il_.commit({.conditions = {{topic_, request.key, request.revision}}, .dry_run = true});
      if (!still) return !is_passing(still.error());
      done = carry_out(request);
    }
    if (done || is_passing(done.error())) return static_cast<bool>(done);
    done = consume(request, {}, {dump({{"error", Exception(done.error()).what()}}), true});
    if (!done && on_error_ && (done.error().code == Code::forbidden || done.error().code == Code::invalid)) {
      on_error_(done.error());
    }
    return done || !is_passing(done.error());
  }

  Il il_;
  std::string topic_;
  RequestHandler handler_;
  OnError on_error_;
  std::deque<EntryPtr> pending_;
};

}  // namespace

Result<Reply> Il::request(const std::string& topic, std::string value, std::chrono::milliseconds patience,
                          std::string type, const std::stop_token& stop) {
  patience = std::min<std::chrono::milliseconds>(patience, 24h);
  Transaction writing{
      .operations = {{Operation::Kind::put, topic, random_hex(12), std::move(value), std::move(type)}}};
  auto made = commit(writing);
  // Where the topic has a key field, the key is the value's own. Any other fault in the value comes again.
  if (!made && !made.error().pointer.empty()) {
    writing.operations[0].key.clear();
    made = commit(std::move(writing));
  }
  if (!made) return made.error();
  const Commit::Outcome& written = made->outcomes[0];
  const WatchRequest ending{{topic}, written.key, made->cursor};
  auto reply = written.request ? await_reply(*core_, ending, patience, stop)
                               : Error{Code::invalid, "The topic " + topic + " holds no requests."};
  if (reply || reply.error().code == Code::no_topic) return reply;
  const auto withdrawn =
      commit(Transaction{}.require(topic, written.key, written.revision).erase(topic, written.key));
  if (withdrawn) {
    return Error{written.request ? Code::unavailable : Code::invalid,
                 reply.error().message + " The request was taken back."};
  }
  // A service may have been quicker.
  if (withdrawn.error().code == Code::condition_failed) reply = await_reply(*core_, ending, 5s);
  if (reply) return reply;
  return Error{Code::in_doubt, "The request may or may not have been carried out. " + reply.error().message};
}

Handle Il::serve(const std::string& topic, RequestHandler handler, OnError on_error) {
  struct Serving {
    RequestServer server;
    Handle retry;
  };
  using Step = client::Cancellable<const Result<Update>&>;
  const auto serving =
      std::make_shared<Serving>(Serving{{*this, topic, std::move(handler), std::move(on_error)}});
  const auto self = std::make_shared<std::weak_ptr<Step>>();
  const auto step = std::make_shared<Step>([il = *this, serving, self](const Result<Update>& update) mutable {
    if (serving->server.take(update)) return;
    // The timer's handle is dropped only from here, or after this has been cancelled.
    serving->retry = il.after(1s, [self] {
      if (const auto again = self->lock()) (*again)(Update{});
    });
  });
  *self = step;
  const Handle watch = follow({{topic}}, [step](const Result<Update>& update) { (*step)(update); });
  return on_release([watch, step] { step->cancel(); });
}

}  // namespace af
