#include "afctl/api.hpp"

#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "afctl/failover.hpp"
#include "base/text.hpp"

namespace af::afctl {
namespace {

using namespace std::chrono_literals;

HttpAnswer checked(const HttpRequest& request, HttpAnswer answer) {
  if (answer.status / 100 == 2) return answer;
  if (answer.obstacle == HttpAnswer::Obstacle::handshake) {
    throw Stop{
        Exit::unreachable,
        fmt::format("The certificate at {} is not trusted, or is not for that name. Set AF_CA_FILE to what "
                    "`afctl ca` prints on afd's machine; afd's --tls-name adds names.",
                    endpoint().url)};
  }
  if (answer.status == 0) {
    const bool may_have_arrived = request.method != "GET" && !answer.was_not_sent();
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

std::string code_of(const Stop& stop) {
  return text_of(dig(json_of(stop.problem), "code"));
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
