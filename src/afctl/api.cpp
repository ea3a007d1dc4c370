#include "afctl/api.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>

#include "base/crypto.hpp"
#include "base/text.hpp"

namespace af::afctl {
namespace {

using namespace std::chrono_literals;

/// The first is the one in use.
std::vector<Endpoint>& endpoints() {
  thread_local std::vector<Endpoint> found = find_endpoints();
  return found;
}

const Endpoint& endpoint() {
  return endpoints().front();
}

void pass_over() {
  std::rotate(endpoints().begin(), endpoints().begin() + 1, endpoints().end());
}

bool was_not_sent(const HttpAnswer& answer) {
  return answer.status == 0 && (contains(answer.body, "Failed to connect") ||
                                contains(answer.body, "resolving") || contains(answer.body, "SSL handshake"));
}

/// A node that is frozen takes connections, so only an answer shows that it is there.
void find_ready_node() {
  for (std::size_t left = endpoints().size(); left > 0; --left, pass_over()) {
    if (send(endpoint(), {.method = "GET", .path = "/readyz", .silence = 2s}).status == 200) return;
  }
}

/// Tries each node once. A write goes to a second one only under a key that makes the repeat harmless.
HttpAnswer send_to_any(HttpRequest request, const BodyReader& reader = {}) {
  if (endpoints().size() == 1) return send(Endpoint(endpoint()), request, reader);
  thread_local const bool has_looked = (find_ready_node(), true);
  static_cast<void>(has_looked);
  const bool takes_key =
      request.method != "GET" && request.path != "/_/tokens" && !request.path.ends_with("/kill");
  if (takes_key) request.headers.try_emplace("Idempotency-Key", random_hex(16));
  bool has_read = false;
  const BodyReader noting = [&](std::string_view bytes) {
    has_read |= !bytes.empty();
    return reader(bytes);
  };
  std::optional<HttpAnswer> in_doubt;
  for (std::size_t left = endpoints().size();; pass_over()) {
    HttpAnswer answer = send(Endpoint(endpoint()), request, reader ? noting : nullptr);
    const bool is_open = !was_not_sent(answer) && (answer.status == 0 || answer.status == 504);
    if (!is_open && answer.status != 0 && answer.status != 503) return answer;
    if (is_open) in_doubt = answer;
    if (--left == 0 || has_read || (is_open && !takes_key && request.method != "GET")) {
      return in_doubt.value_or(answer);
    }
  }
}

/// For a command that runs long, so that it outlasts the nodes in `AF_URL`.
void learn_members() {
  const Endpoint known = endpoint();
  const Json cluster = json_of(send(known, {.method = "GET", .path = "/_/cluster", .silence = 2s}).body);
  if (dig(cluster, "Members").size() < 2) return;
  const HttpAnswer authority = send(known, {.method = "GET", .path = "/_/ca", .silence = 2s});
  for (const Json& member : dig(cluster, "Members")) {
    const std::string& url = text_of(dig(member, "Url"));
    if (authority.status == 200 && url.starts_with("https://") &&
        std::ranges::count(endpoints(), url, &Endpoint::url) == 0) {
      endpoints().push_back({url, known.token, "", authority.body});
    }
  }
}

HttpAnswer checked(const HttpRequest& request, HttpAnswer answer) {
  if (answer.status / 100 == 2) return answer;
  if (answer.status == 0 && contains(answer.body, "SSL handshake")) {
    throw Stop{
        Exit::unreachable,
        fmt::format("The certificate at {} is not trusted, or is not for that name. Set AF_CA_FILE to what "
                    "`afctl ca` prints on afd's machine; afd's --tls-name adds names.",
                    endpoint().url)};
  }
  if (answer.status == 0) {
    const bool may_have_arrived = request.method != "GET" && !was_not_sent(answer);
    throw Stop{Exit::unreachable,
               fmt::format("Cannot reach afd at {}: {}. {}", endpoint().url, answer.body,
                           may_have_arrived ? "The request may or may not have taken effect."
                                            : "Is it running, and is AF_URL right?")};
  }
  const Json problem = Json::parse(answer.body, nullptr, false);
  const std::string& code = text_of(dig(problem, "code"));
  if (code.empty()) {
    throw Stop{Exit::unreachable,
               fmt::format("What answers at {} with {} is not afd.", endpoint().url, answer.status)};
  }
  std::string message = text_of(dig(problem, "detail"));
  if (code == "unauthenticated") message += " afctl takes it from AF_TOKEN or AF_TOKEN_FILE.";
  if (problem.contains("reply")) message += " Its reply: " + dump(problem["reply"]);
  if (code == "timeout") throw Stop{Exit::timed_out, message, answer.body};
  const bool has_failed = answer.status == 404 || code == "failed" || code == "refused" ||
                          code == "condition_failed" || code == "storage_full";
  throw Stop{has_failed            ? Exit::failed
             : answer.status < 500 ? Exit::bad_input
                                   : Exit::unreachable,
             message, answer.body};
}

/// Cuts a stream into lines.
class Lines {
 public:
  /// Returns false as soon as `on_line` does.
  bool feed(std::string_view bytes, const std::function<bool(std::string_view)>& on_line) {
    for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;
         bytes.remove_prefix(end + 1)) {
      if (!on_line(std::exchange(begun_, {}).append(bytes.substr(0, end)))) return false;
    }
    begun_ += bytes;
    return true;
  }

 private:
  std::string begun_;
};

/// One connection's server-sent events. A transaction is held back until it is whole, since one that
/// breaks off is sent again.
class EventReader {
 public:
  EventReader(std::string& cursor, const std::function<bool(const TopicEvent&)>& on_event)
      : cursor_(cursor), on_event_(on_event) {}

  bool take_line(std::string_view line) {
    if (line.starts_with("id: ")) id_ = line.substr(4);
    if (line.starts_with("event: ")) type_ = line.substr(7);
    if (line.starts_with("data: ")) held_.emplace_back(type_, line.substr(6));
    if (!line.empty() || id_.empty()) return true;
    cursor_ = std::exchange(id_, {});
    const auto whole = std::exchange(held_, {});
    for (const auto& held : whole) {
      TopicEvent event{.type = held.first, .data = held.second, .ends = &held == &whole.back()};
      for (const RawMember& member : raw_members(event.data)) {
        if (member.name == "key") event.key = text_of(Json::parse(member.text));
        if (member.name == "value") event.value = member.text;
      }
      if (!on_event_(event)) return false;
    }
    return true;
  }

 private:
  std::string& cursor_;
  const std::function<bool(const TopicEvent&)>& on_event_;
  std::string id_;
  std::string type_;
  std::vector<std::pair<std::string, std::string>> held_;
};

}  // namespace

std::string path_of(const std::vector<std::string>& segments, const Query& query) {
  std::string path;
  for (const std::string& segment : segments) {
    if (segment.empty()) throw Stop{Exit::bad_input, "A name or key cannot be empty."};
    path += "/" + url_encode(segment);
  }
  char separator = '?';
  for (const auto& [name, value] : query) {
    if (!value.empty()) path += std::exchange(separator, '&') + name + "=" + url_encode(value);
  }
  return path;
}

std::string url_in_use() {
  return endpoint().url;
}

HttpAnswer call(const HttpRequest& request) {
  return checked(request, send_to_any(request));
}

Json get_json(const std::string& path) {
  return Json::parse(call({"GET", path}).body);
}

void read_lines(const std::string& path, const std::function<void(std::string_view)>& on_line,
                const std::function<bool()>& goes_on) {
  const HttpRequest request{"GET", path};
  Lines lines;
  checked(request, send_to_any(request, [&](std::string_view bytes) {
            lines.feed(bytes, [&](std::string_view line) {
              if (!line.empty()) on_line(line);
              return true;
            });
            return goes_on() && std::fflush(stdout) == 0;
          }));
}

void watch(const std::string& topic, const std::string& key,
           const std::function<bool(const TopicEvent&)>& on_event, const std::function<bool()>& on_idle) {
  std::string cursor;
  auto last_heard = std::chrono::steady_clock::now();
  bool has_learnt = false;
  for (bool goes_on = true; goes_on;) {
    // afd's heartbeat comes every 15 s.
    const HttpRequest request{.method = "GET",
                              .path = path_of({topic, "events"}, {{"key", key}, {"since", cursor}}),
                              .silence = 20s};
    Lines lines;
    EventReader reader(cursor, on_event);
    const HttpAnswer answer = send_to_any(request, [&](std::string_view bytes) {
      if (!bytes.empty()) last_heard = std::chrono::steady_clock::now();
      if (bytes.empty() && !cursor.empty() && !std::exchange(has_learnt, true)) learn_members();
      return goes_on = lines.feed(bytes, std::bind_front(&EventReader::take_line, &reader)) && on_idle() &&
                       std::fflush(stdout) == 0;
    });
    if (!goes_on && answer.status != 0) return;
    if ((answer.status != 0 && answer.status != 503) || cursor.empty() ||
        std::chrono::steady_clock::now() - last_heard > 30s) {
      checked(request, answer);
    }
    pass_over();
    std::this_thread::sleep_for(100ms);
    // To run out of time while afd is away is no time-out: nobody knows how things stand.
    if (!on_idle()) checked(request, {0, "the connection was lost"});
  }
}

}  // namespace af::afctl
