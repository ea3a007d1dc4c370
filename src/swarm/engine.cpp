#include "swarm/engine.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "spec/image.hpp"
#include "spec/service.hpp"

namespace af::swarm {
namespace {

using Outcome = Result<Json, Fault>;

/// Without a quorum the engine itself gives up after 20 s, and says why.
constexpr Duration call_timeout = std::chrono::seconds(30);

Result<net::HttpMessage, Fault> successful(Result<net::HttpMessage> response) {
  if (!response) return Fault{Fault::Kind::unreachable, response.error().message};
  if (response->status / 100 != 2) return classify(*response);
  return std::move(*response);
}

/// A callback that passes a fault on, and converts a value.
template <class T, class Convert>
Reply<Json> converting(Reply<T> done, Convert convert) {
  return [done = std::move(done), convert](Outcome outcome) {
    outcome ? done(convert(std::move(*outcome))) : done(outcome.error());
  };
}

Reply<Json> without_value(Reply<> done) {
  return converting(std::move(done), [](const Json&) { return std::monostate{}; });
}

/// A list that is none must not be read as an empty swarm.
Reply<Json> as_list(Reply<Json> done) {
  return converting(std::move(done), [](Json list) -> Outcome {
    if (list.is_array()) return list;
    return Fault{Fault::Kind::unreachable, "the answer is not the list that a Docker engine gives"};
  });
}

std::string collection_of(spec::Kind kind) {
  return "/" + lower(spec::name_of(kind)) + "s";
}

std::string filters(const Json& wanted) {
  return "?filters=" + url_encode(dump(wanted));
}

int minor_version(const Json& version) {
  const std::string& text = text_of(version);
  return text.starts_with("1.") ? parse_number<int>(text.substr(2)).value_or(0) : 0;
}

Done<net::HttpMessage> stream_end(Reply<> on_end) {
  return [on_end = std::move(on_end)](Result<net::HttpMessage> response) {
    const auto ended = successful(std::move(response));
    ended ? on_end({}) : on_end(ended.error());
  };
}

}  // namespace

net::HttpCall Engine::request(std::string method, const std::string& path) const {
  return {{std::move(method), fmt::format("/v1.{}{}", std::max(api_, oldest_api), path)}, call_timeout};
}

void Engine::call(net::HttpCall call, Reply<Json> done) {
  const std::uint64_t number = ++calls_;
  under_way_[number] =
      http_.send(std::move(call), [this, number, done = std::move(done)](Result<net::HttpMessage> response) {
        const auto keep_until_done = under_way_.extract(number);
        const auto answer = successful(std::move(response));
        if (!answer) return done(answer.error());
        Json body = answer->body.empty() ? Json() : json_of(answer->body);
        if (body.is_discarded()) {
          return done(Fault{Fault::Kind::unreachable, "the answer is not the JSON of a Docker engine"});
        }
        done(std::move(body));
      });
}

void Engine::with_credentials(const std::string& image, net::HttpCall call, Reply<Json> done) {
  const auto parsed = spec::parse_image(image);
  if (!parsed || parsed->is_id) return this->call(std::move(call), std::move(done));
  credentials_(parsed->registry(), lifetime_.guard([this, call = std::move(call), done = std::move(done)](
                                                       const std::string& secret) mutable {
    if (!secret.empty()) call.request.headers.emplace_back("X-Registry-Auth", secret);
    this->call(std::move(call), std::move(done));
  }));
}

void Engine::write(net::HttpCall call, const Json& body, Reply<Json> done) {
  ++writes_;
  if (!body.is_null()) {
    call.request.headers.emplace_back("Content-Type", "application/json");
    call.request.body = dump(body);
  }
  with_credentials(spec::image_of(body), std::move(call), [this, done = std::move(done)](Outcome outcome) {
    ++writes_ended_;
    done(std::move(outcome));
  });
}

void Engine::connect(Reply<> done) {
  // No version in this path: one outside the engine's range is refused even here.
  call({{"GET", "/version"}, call_timeout}, [this, done = std::move(done)](const Outcome& version) {
    if (!version) return done(version.error());
    const int highest = minor_version(dig(*version, "ApiVersion"));
    if (highest < oldest_api) {
      return done(
          Fault{Fault::Kind::version, fmt::format("it speaks API {}, and 1.{} (Docker 20.10) is the least",
                                                  quote(text_of(dig(*version, "ApiVersion"))), oldest_api)});
    }
    api_ = std::min(highest, std::max(newest_api, minor_version(dig(*version, "MinAPIVersion"))));
    call(request("GET", "/info"), converting(done, [this](const Json& info) {
           node_id_ = text_of(dig(info, "Swarm", "NodeID"));
           node_address_ = text_of(dig(info, "Swarm", "NodeAddr"));
           return std::monostate{};
         }));
  });
}

void Engine::list_services(Reply<Json> done) {
  call(request("GET", "/services"), as_list(std::move(done)));
}

void Engine::inspect_service(const std::string& id, Reply<Json> done) {
  call(request("GET", "/services/" + url_encode(id)), std::move(done));
}

void Engine::list_tasks(const std::vector<std::string>& service_ids, Reply<Json> done) {
  const std::string query = service_ids.empty() ? "" : filters({{"service", service_ids}});
  call(request("GET", "/tasks" + query), as_list(std::move(done)));
}

void Engine::list_nodes(Reply<std::vector<Node>> done) {
  call(request("GET", "/nodes"), as_list(converting(std::move(done), [](const Json& list) {
         std::vector<Node> nodes;
         for (const Json& node : list) nodes.push_back(parse_node(node));
         return nodes;
       })));
}

void Engine::list_objects(spec::Kind kind, Reply<std::vector<Object>> done) {
  call(request("GET", collection_of(kind)),
       as_list([this, kind, done = std::move(done)](const Outcome& list) {
         if (!list) return done(list.error());
         std::vector<Object> objects;
         for (const Json& object : *list) {
           if (kind != spec::Kind::network || dig(object, "Scope") == "swarm") {
             objects.push_back(parse_object(kind, object));
           }
         }
         kind == spec::Kind::network ? add_predefined_networks(std::move(objects), {"host", "bridge"}, done)
                                     : done(objects);
       }));
}

void Engine::add_predefined_networks(std::vector<Object> networks, std::vector<std::string> names,
                                     Reply<std::vector<Object>> done) {
  if (names.empty()) return done(std::move(networks));
  // Services join these under swarm-wide IDs that the list leaves out.
  net::HttpCall inspect = request("GET", "/networks/" + names.back() + "?scope=swarm");
  names.pop_back();
  call(std::move(inspect), [this, networks = std::move(networks), names = std::move(names),
                            done = std::move(done)](const Outcome& found) mutable {
    if (!found && found.error().kind != Fault::Kind::not_found) return done(found.error());
    if (found) networks.push_back(parse_object(spec::Kind::network, *found));
    add_predefined_networks(std::move(networks), std::move(names), std::move(done));
  });
}

void Engine::create(spec::Kind kind, const Json& body, Reply<std::string> done) {
  write(request("POST", collection_of(kind) + "/create"), body,
        converting(std::move(done), [kind](const Json& made) {
          return text_of(dig(made, kind == spec::Kind::network ? "Id" : "ID"));
        }));
}

void Engine::update_service(const std::string& id, std::uint64_t version, const Json& body, Reply<> done) {
  write(request("POST", fmt::format("/services/{}/update?version={}", url_encode(id), version)), body,
        without_value(std::move(done)));
}

void Engine::remove(spec::Kind kind, const std::string& id, Reply<> done) {
  write(request("DELETE", collection_of(kind) + "/" + url_encode(id)), nullptr,
        without_value(std::move(done)));
}

void Engine::kill_task(const std::string& id, Reply<> done) {
  call(request("GET", "/tasks/" + url_encode(id)), [this, done = std::move(done)](const Outcome& task) {
    if (!task) return done(task.error());
    const std::string& container = text_of(dig(*task, "Status", "ContainerStatus", "ContainerID"));
    if (container.empty()) return done(Fault{Fault::Kind::not_found, "the task has no container"});
    write(request("POST", "/containers/" + url_encode(container) + "/kill"), nullptr, without_value(done));
  });
}

void Engine::resolve_digest(const std::string& image, Duration timeout, Reply<std::string> done) {
  net::HttpCall ask = request("GET", "/distribution/" + url_encode(image) + "/json");
  ask.timeout = timeout;
  with_credentials(image, std::move(ask), [done = std::move(done)](const Outcome& found) {
    if (found) return done(text_of(dig(*found, "Descriptor", "digest")));
    Fault fault = found.error();
    for (const std::string_view answer :
         {"manifest unknown", "name unknown", "denied", "unauthorized", "no basic auth"}) {
      // "permission denied" is the socket's answer, not a registry's.
      if (fault.kind == Fault::Kind::refused && contains(fault.message, answer) &&
          !contains(fault.message, "dial ")) {
        fault.kind = Fault::Kind::not_found;
      }
    }
    done(fault);
  });
}

void Engine::has_image(const std::string& image, Reply<bool> done) {
  call(request("GET", "/images/" + url_encode(image) + "/json"),
       [done = std::move(done)](const Outcome& found) {
         found || found.error().kind == Fault::Kind::not_found ? done(static_cast<bool>(found))
                                                               : done(found.error());
       });
}

Handle Engine::watch_events(std::function<void()> on_open, std::function<void(const EngineEvent&)> on_event,
                            Reply<> on_end) {
  const Json types = Json::array({"service", "node", "network", "config", "secret"});
  net::HttpCall watch =
      request("GET", "/events" + filters({{"type", types}, {"scope", Json::array({"swarm"})}}));
  watch.on_data = [on_open = std::move(on_open), on_event = std::move(on_event),
                   unread = std::string()](std::string_view bytes) mutable {
    if (bytes.empty()) return on_open();
    std::vector<std::string> lines = split(unread.append(bytes), '\n');
    unread = std::move(lines.back());
    lines.pop_back();
    for (const std::string& line : lines) {
      const Json event = json_of(line);
      on_event({text_of(dig(event, "Type")), text_of(dig(event, "Actor", "ID"))});
    }
  };
  return http_.send(
      std::move(watch), stream_end([on_end = std::move(on_end)](const Result<std::monostate, Fault>& ended) {
        on_end(ended ? Fault{Fault::Kind::unreachable, "it ended the stream of events"} : ended.error());
      }));
}

Handle Engine::read_log(const Task& task, const LogQuery& query,
                        std::function<void(std::vector<LogLine>)> on_lines, Reply<> on_end) {
  constexpr std::int64_t second = 1'000'000'000;
  std::string path =
      fmt::format("/tasks/{}/logs?stdout=1&stderr=1&timestamps=1&follow={:d}&tail={}", url_encode(task.id),
                  query.follow, query.tail ? std::to_string(*query.tail) : "all");
  if (query.since.count() > 0) {
    path += fmt::format("&since={}.{:09}", query.since.count() / second, query.since.count() % second);
  }
  net::HttpCall read = request("GET", path);
  // The engine sends no header before the first line, and a quiet task may have none for long.
  if (query.follow) read.timeout = Duration::max();
  read.on_data = [on_lines = std::move(on_lines), decoder = LogDecoder(!task.has_terminal)](
                     std::string_view bytes) mutable { on_lines(decoder.feed(bytes)); };
  return http_.send(std::move(read), stream_end(std::move(on_end)));
}

}  // namespace af::swarm
