#pragma once

#include <functional>
#include <map>
#include <string>

#include "fakes/fake_swarm.hpp"
#include "net/http.hpp"

namespace af::test {

/// The way to a `FakeSwarm`, with all that can go wrong on it.
class FakeEngine final : public net::Http {
 public:
  FakeEngine(Loop& loop, FakeSwarm& swarm);

  Handle send(net::HttpCall call, Done<net::HttpMessage> done) override;
  /// While it is down, calls are refused, and streams of events end.
  void set_up(bool up);

  /// Asked for each fault that could happen now, by its name.
  std::function<bool(const std::string&)> happens = [](const std::string&) { return false; };
  /// Sees each write just before the swarm does.
  std::function<void(const net::HttpMessage&)> before_write = [](const net::HttpMessage&) {};

 private:
  struct Call {
    net::HttpCall call;
    Done<net::HttpMessage> done;
  };

  void later(Duration delay, std::function<void()> work);
  void arrive(const std::weak_ptr<Call>& caller, const net::HttpMessage& request);
  net::HttpMessage carry_out(const net::HttpMessage& request);
  void answer(const std::weak_ptr<Call>& caller, const Result<net::HttpMessage>& result);

  Loop& loop_;
  FakeSwarm& swarm_;
  bool up_ = true;
  std::vector<std::weak_ptr<Call>> listeners_;
  std::map<std::uint64_t, Handle> timers_;
  std::uint64_t timer_count_ = 0;
};

}  // namespace af::test
