#include "fakes/fake_engine.hpp"

#include "base/text.hpp"

namespace af::test {

using std::chrono::milliseconds;

FakeEngine::FakeEngine(Loop& loop, FakeSwarm& swarm) : loop_(loop), swarm_(swarm) {
  swarm_.on_event = [this](const std::string& line) {
    std::erase_if(listeners_, [](const auto& listener) { return listener.expired(); });
    for (const std::weak_ptr<Call>& listener : listeners_) {
      if (happens("dropped event")) continue;
      later(milliseconds(1), [listener, line] {
        if (const auto call = listener.lock(); call && call->done) call->call.on_data(line);
      });
    }
  };
}

void FakeEngine::later(Duration delay, std::function<void()> work) {
  const std::uint64_t number = ++timer_count_;
  timers_[number] = loop_.after(delay, [this, number, work = std::move(work)] {
    timers_.erase(number);
    work();
  });
}

void FakeEngine::set_up(bool up) {
  up_ = up;
  if (up) return;
  for (const auto& listener : std::exchange(listeners_, {})) {
    answer(listener, Error{Code::in_doubt, "the connection was closed"});
  }
}

Handle FakeEngine::send(net::HttpCall call, Done<net::HttpMessage> done) {
  auto caller = std::make_shared<Call>(Call{std::move(call), std::move(done)});
  // A request that is on its way arrives even if its sender has died.
  later(milliseconds(1),
        [this, weak = std::weak_ptr(caller), request = caller->call.request] { arrive(weak, request); });
  return caller;
}

net::HttpMessage FakeEngine::carry_out(const net::HttpMessage& request) {
  if (request.method != "GET") before_write(request);
  return swarm_.handle(request);
}

void FakeEngine::arrive(const std::weak_ptr<Call>& caller, const net::HttpMessage& request) {
  if (!up_) return answer(caller, Error{Code::unavailable, "Connection refused"});
  if (contains(request.target, "/events?")) {
    listeners_.push_back(caller);
    if (const auto call = caller.lock()) call->call.on_data({});
    return;
  }
  const bool is_write = request.method != "GET";
  if (is_write && happens("write that fails yet commits")) {
    later(milliseconds(happens("late commit") ? 1500 : 0), [this, request] { carry_out(request); });
    return answer(caller,
                  net::HttpMessage{
                      .status = 500,
                      .body = R"({"message":"rpc error: code = Unknown desc = node lost leader status"})"});
  }
  if (const auto service =
          swarm_.services.find(split(request.target, '/').size() > 3 ? split(request.target, '/')[3] : "");
      is_write && service != swarm_.services.end() && happens("stale version")) {
    swarm_.bump_version(service->second);
  }
  const net::HttpMessage response = carry_out(request);
  if (happens(is_write ? "lost reply to a write" : "lost reply")) {
    return answer(caller, Error{Code::in_doubt, "the connection was closed"});
  }
  answer(caller, response);
}

void FakeEngine::answer(const std::weak_ptr<Call>& caller, const Result<net::HttpMessage>& result) {
  later(milliseconds(happens("slow reply") ? 700 : 1), [caller, result] {
    if (const auto call = caller.lock(); call && call->done) std::exchange(call->done, {})(result);
  });
}

}  // namespace af::test
