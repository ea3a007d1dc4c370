#include "etcd/client.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rpc.pb.h"

namespace af::etcd {
namespace {

using namespace std::chrono_literals;

/// An election takes up to two of etcd's election time-outs, which are a second each by default.
constexpr Duration quorum_patience = 4s;
constexpr Duration member_patience = 1s;
constexpr Duration bulky_patience = 10s;

void encode(const Span& span, rpc::Span& out) {
  out.set_key(span.key);
  out.set_end(span.end);
}

void encode(const Step& step, rpc::Step& out) {
  if (const auto* get = std::get_if<Get>(&step)) {
    encode(get->span, *out.mutable_get());
    out.mutable_get()->set_limit(get->limit);
    out.mutable_get()->set_revision(get->revision);
  } else if (const auto* put = std::get_if<Put>(&step)) {
    out.mutable_put()->set_key(put->key);
    out.mutable_put()->set_value(put->value);
  } else {
    encode(std::get<Erase>(step).span, *out.mutable_erase());
  }
}

std::string encode(const Txn& txn) {
  rpc::Txn out;
  for (const Test& test : txn.tests) {
    rpc::Test& added = *out.add_tests();
    added.set_key(test.key);
    added.set_relation(test.is == Test::Is::less      ? rpc::Test::LESS
                       : test.is == Test::Is::greater ? rpc::Test::GREATER
                                                      : rpc::Test::EQUAL);
    added.set_subject(test.is == Test::Is::absent ? rpc::Test::VERSION : rpc::Test::VALUE);
    test.is == Test::Is::absent ? added.set_version(0) : added.set_value(test.value);
  }
  for (const Step& step : txn.then) encode(step, *out.add_then());
  for (const Step& step : txn.otherwise) encode(step, *out.add_otherwise());
  return out.SerializeAsString();
}

Pair take_pair(rpc::Pair& pair) {
  return {std::move(*pair.mutable_key()), std::move(*pair.mutable_value()), pair.mod_revision()};
}

Pairs take_pairs(rpc::Found& found) {
  Pairs pairs;
  for (rpc::Pair& pair : *found.mutable_pairs()) pairs.push_back(take_pair(pair));
  return pairs;
}

Error garbled() {
  return {Code::in_doubt, "The answer is not one that etcd gives."};
}

Done<std::string> without_answer(Done<> done) {
  return [done = std::move(done)](const Result<std::string>& answer) {
    answer ? done({}) : done(answer.error());
  };
}

}  // namespace

Span starting_with(const std::string& prefix) {
  std::string end = prefix;
  ++end.back();
  return {prefix, end};
}

Client::Client(Loop& loop, const Access& access)
    : loop_(loop), user_(access.user), password_(access.password), transport_(make_transport(loop, access)) {}

void Client::send(std::string method, std::string bytes, Duration patience, Done<std::string> done) {
  attempt(std::make_shared<Request>(Request{"/etcdserverpb." + std::move(method), std::move(bytes), patience,
                                            std::move(done), loop_.instant()}));
}

void Client::attempt(const RequestPtr& request) {
  if (!user_.empty() && token_.empty()) return log_in(request);
  transport_->call({member_, request->method, token_}, request->bytes, request->patience,
                   [this, request, member = member_](Result<std::string, Failure> answer) {
                     answer ? request->done(std::move(*answer))
                            : take_failure(request, member, answer.error());
                   });
}

void Client::log_in(const RequestPtr& request) {
  rpc::Login login;
  login.set_name(user_);
  login.set_password(password_);
  transport_->call(
      {member_, "/etcdserverpb.Auth/Authenticate"}, login.SerializeAsString(), 3 * member_patience,
      [this, request, member = member_](const Result<std::string, Failure>& answer) {
        rpc::LoggedIn logged_in;
        if (answer && logged_in.ParseFromString(*answer) && !logged_in.token().empty()) {
          token_ = logged_in.token();
          return attempt(request);
        }
        Failure failure = answer ? Failure{Failure::Kind::refused, "it gave no token"} : answer.error();
        if (failure.kind == Failure::Kind::unknown) failure.kind = Failure::Kind::not_taken;
        take_failure(request, member, failure);
      });
}

void Client::take_failure(const RequestPtr& request, std::size_t member, const Failure& failure) {
  using Kind = Failure::Kind;
  const std::size_t members = transport_->urls().size();
  const std::string cause = fmt::format("{}: {}", transport_->urls()[member], failure.message);
  request->is_in_doubt |= failure.kind == Kind::unknown;
  if (failure.kind == Kind::full || failure.kind == Kind::compacted || failure.kind == Kind::refused) {
    const Code code = failure.kind == Kind::compacted ? Code::list_again
                      : request->is_in_doubt          ? Code::in_doubt
                      : failure.kind == Kind::full    ? Code::storage_full
                                                      : Code::forbidden;
    return request->done(Error{code, "etcd refuses at " + cause + "."});
  }
  if (failure.kind == Kind::logged_out) {
    token_.clear();
  } else if (member == member_) {
    member_ = (member_ + 1) % members;
  }
  // Time alone does not count, as it may be this process that was paused.
  if (++request->attempts > members && loop_.instant() - request->begun >= quorum_patience) {
    return request->done(Error{request->is_in_doubt ? Code::in_doubt : Code::unavailable,
                               "etcd has no quorum, or cannot be reached (" + cause + ")."});
  }
  if (request->attempts % members != 0) return attempt(request);
  paused_.push_back(request);
  if (paused_.size() > 1) return;
  pause_ = loop_.after(50ms, [this] {
    for (const RequestPtr& each : std::exchange(paused_, {})) attempt(each);
  });
}

/// Once its file has outgrown the quota, etcd refuses even a transaction that only reads. So those go as
/// plain reads, all at the revision of the first.
void Client::read_on(Txn txn, TxnResult so_far, Done<TxnResult> done) {
  if (so_far.found.size() == txn.then.size()) return done(std::move(so_far));
  rpc::Step step;
  encode(txn.then[so_far.found.size()], step);
  if (step.get().revision() == 0) step.mutable_get()->set_revision(so_far.revision);
  const Duration patience = txn.is_bulky ? bulky_patience : member_patience;
  send("KV/Range", step.get().SerializeAsString(), patience,
       [this, txn = std::move(txn), so_far = std::move(so_far),
        done = std::move(done)](const Result<std::string>& answer) mutable {
         if (!answer && answer.error().code == Code::list_again && !so_far.found.empty()) {
           return read_on(std::move(txn), {true}, std::move(done));
         }
         rpc::Found in;
         if (!answer || !in.ParseFromString(*answer)) return done(answer ? garbled() : answer.error());
         if (so_far.found.empty()) so_far.revision = in.header().revision();
         so_far.found.push_back(take_pairs(in));
         read_on(std::move(txn), std::move(so_far), std::move(done));
       });
}

void Client::run(const Txn& txn, Done<TxnResult> done) {
  const auto is_get = [](const Step& step) { return std::holds_alternative<Get>(step); };
  if (txn.tests.empty() && std::ranges::all_of(txn.then, is_get)) {
    return read_on(txn, {true}, std::move(done));
  }
  const std::size_t steps_then = txn.then.size();
  const std::size_t steps_otherwise = txn.otherwise.size();
  send("KV/Txn", encode(txn), txn.is_bulky ? bulky_patience : member_patience,
       [steps_then, steps_otherwise, done = std::move(done)](const Result<std::string>& answer) {
         if (!answer) return done(answer.error());
         rpc::TxnResult in;
         if (!in.ParseFromString(*answer) ||
             static_cast<std::size_t>(in.results_size()) != (in.held() ? steps_then : steps_otherwise)) {
           return done(garbled());
         }
         TxnResult result{in.held(), in.header().revision()};
         for (rpc::StepResult& step : *in.mutable_results()) {
           result.found.push_back(take_pairs(*step.mutable_found()));
         }
         done(std::move(result));
       });
}

Handle Client::watch(const Span& span, Done<Pairs> on_puts) {
  rpc::Watch request;
  request.mutable_create()->set_key(span.key);
  request.mutable_create()->set_end(span.end);
  request.mutable_create()->add_filters(rpc::Watch::Create::NO_DELETES);
  return transport_->stream({member_, "/etcdserverpb.Watch/Watch", token_}, request.SerializeAsString(),
                            [on_puts = std::move(on_puts)](const Result<std::string, Failure>& answer) {
                              rpc::Watched in;
                              if (!answer || !in.ParseFromString(*answer) || in.canceled()) {
                                return on_puts(Error{Code::unavailable, "The watch has ended."});
                              }
                              Pairs pairs;
                              for (auto& change : *in.mutable_changes()) {
                                pairs.push_back(take_pair(*change.mutable_pair()));
                              }
                              on_puts(std::move(pairs));
                            });
}

void Client::compact(std::int64_t revision, Done<> done) {
  rpc::Compaction request;
  request.set_revision(revision);
  request.set_physical(true);
  send("KV/Compact", request.SerializeAsString(), 6 * bulky_patience, without_answer(std::move(done)));
}

void Client::free_space(const Done<>& done) {
  defragment(0, done);
}

/// One at a time, since a member answers nobody meanwhile. One that is away is passed over.
void Client::defragment(std::size_t member, const Done<>& done) {
  if (member == transport_->urls().size()) return disarm(done);
  transport_->call({member, "/etcdserverpb.Maintenance/Defragment", token_}, "", 6 * bulky_patience,
                   [this, member, done](const auto&) { defragment(member + 1, done); });
}

void Client::disarm(const Done<>& done) {
  send("Maintenance/Alarm", "", bulky_patience, [this, done](const Result<std::string>& answer) {
    rpc::Alarms raised;
    if (!answer || !raised.ParseFromString(*answer)) return without_answer(done)(answer);
    for (const rpc::Alarms::Alarm& alarm : raised.alarms()) {
      if (alarm.kind() != rpc::NO_SPACE) continue;
      rpc::AlarmCall request;
      request.set_action(rpc::AlarmCall::DISARM);
      request.set_member(alarm.member());
      request.set_kind(rpc::NO_SPACE);
      return send(
          "Maintenance/Alarm", request.SerializeAsString(), bulky_patience,
          [this, done](const Result<std::string>& lifted) { lifted ? disarm(done) : done(lifted.error()); });
    }
    done({});
  });
}

}  // namespace af::etcd
