#pragma once

#include <functional>

#include "swarm/engine.hpp"

namespace af::reconcile {

/// Finds out whether this node still leads, and has all along since it was asked.
using Confirm = std::function<void(Done<>)>;

/// The calls that change the swarm. In a cluster each is confirmed first, so a leader that wakes from a
/// pause does not act on what it decided before.
class Writer {
 public:
  Writer(swarm::Engine& engine, Confirm confirm) : engine_(engine), confirm_(std::move(confirm)) {}

  void create(spec::Kind kind, const Json& body, swarm::Reply<std::string> done) {
    confirmed(std::move(done), &swarm::Engine::create, kind, body);
  }
  void update_service(const std::string& id, std::uint64_t version, const Json& body, swarm::Reply<> done) {
    confirmed(std::move(done), &swarm::Engine::update_service, id, version, body);
  }
  void remove(spec::Kind kind, const std::string& id, swarm::Reply<> done) {
    confirmed(std::move(done), &swarm::Engine::remove, kind, id);
  }

 private:
  template <class Reply, class Call, class... Arguments>
  void confirmed(Reply done, Call call, const Arguments&... arguments) {
    if (!confirm_) return (engine_.*call)(arguments..., std::move(done));
    confirm_(lifetime_.guard([this, done = std::move(done), call, arguments...](const Result<>& leads) {
      if (!leads) return done(swarm::Fault{swarm::Fault::Kind::unreachable, leads.error().message});
      (engine_.*call)(arguments..., done);
    }));
  }

  swarm::Engine& engine_;
  Confirm confirm_;
  Lifetime lifetime_;
};

}  // namespace af::reconcile
