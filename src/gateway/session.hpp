#pragma once

#include <map>
#include <memory>
#include <set>

#include "gateway/rota.hpp"
#include "gateway/router.hpp"
#include "net/stream.hpp"

namespace af::gateway {

/// The connections that speak specs/il.proto.
class Sessions {
 public:
  Sessions(Loop& loop, OnRefusal on_refusal);
  ~Sessions();

  /// `name` may be empty. An earlier session of the same principal and name is closed.
  void serve(net::StreamPtr stream, CallerPtr caller, const std::string& name, std::string peer);
  void close_dismissed();
  void close_all();
  /// Tells clients, now and later, where else they find this IL.
  void name_members(std::vector<std::string> urls, std::string authority);
  std::size_t count() const { return sessions_.size(); }

 private:
  class Session;
  void tick();

  Loop& loop_;
  OnRefusal on_refusal_;
  Rota woken_{loop_};
  std::set<std::shared_ptr<Session>> sessions_;
  std::map<std::pair<std::string, std::string>, Session*> named_;
  std::vector<std::string> members_;
  std::string authority_;
  Handle ticker_;
};

/// `GET /_/ws`.
void add_session_route(Router& router, net::EventLoop& loop, Sessions& sessions);

}  // namespace af::gateway
