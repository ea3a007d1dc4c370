#include "scenario/subjects.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "scenario/variables.hpp"

namespace af::scenario {
namespace {

using namespace std::chrono_literals;

/// For what cannot be watched.
constexpr Duration poll_interval = 20ms;

bool is_wanted(const std::stop_token& run) {
  return run.stop_possible() && !run.stop_requested();
}

Handle on_thread(std::function<void(const std::stop_token&)> work) {
  return std::make_shared<std::jthread>([work = std::move(work)](const std::stop_token& stop) {
    try {
      work(stop);
    } catch (const Ended&) {
    }
  });
}

/// A topic is seen as an object of its keys.
Handle observe_topic(const Subject& subject, Stage& stage, Observer observer) {
  const auto take = [&stage, key = subject.key, observer = std::move(observer),
                     values = Json::object()](const Result<Update>& update) mutable {
    if (!update) return observer(update.error());
    if (update->snapshot) values.clear();
    try {
      for (const Event& event : update->events) {
        if (event.kind == Event::Kind::put) {
          values[event.entry->key] = stage.value_of(event.topic, *event.entry);
        } else {
          event.kind == Event::Kind::drop ? values.clear() : void(values.erase(event.entry->key));
        }
      }
    } catch (const Exception& failure) {
      return observer(failure.error);
    }
    observer(key.empty() ? &values : values.contains(key) ? &values[key] : nullptr);
  };
  std::string key = subject.key;
  return stage.world.il.follow({{subject.name}, std::move(key)}, take);
}

Handle observe_variable(const std::string& name, Player& player, const Observer& observer) {
  Stage& stage = player.stage;
  const auto owner = std::make_shared<char>();
  stage.shared.change([&](const Json& shared) {
    if (!shared.contains(name)) {
      return observer(player.variables.contains(name) ? &player.variables[name] : nullptr);
    }
    (stage.listeners[owner.get()] = [name, observer](const Json& now) { observer(&now[name]); })(shared);
  });
  return on_release(
      [&stage, owner] { stage.shared.change([&](const Json&) { stage.listeners.erase(owner.get()); }); });
}

Json state_of(const Program::Life& life) {
  return life.exit_code ? Json{{"running", false}, {"exitCode", *life.exit_code}} : Json{{"running", true}};
}

// A wait asks its condition once more when it is stopped, so these two miss nothing up to their end.
Handle observe_life(const std::shared_ptr<Program>& program, const Observer& observer) {
  return on_thread([program, observer](const std::stop_token& stop) {
    Json value = program->life.read(state_of);
    observer(&value);
    program->life.await(stop, for_ever,
                        [&](const Program::Life& life) { return life.exit_code.has_value(); });
    value = program->life.read(state_of);
    observer(&value);
  });
}

Handle observe_output(const std::shared_ptr<Program>& program, const Observer& observer) {
  return on_thread([program, observer](const std::stop_token& stop) {
    bool is_last = false;
    for (std::size_t seen = 0; !is_last;) {
      is_last = stop.stop_requested();
      std::vector<Json> lines;
      program->life.await(stop, for_ever, [&](const Program::Life& life) {
        const std::size_t fresh =
            std::min(life.lines_printed - std::exchange(seen, life.lines_printed), life.lines.size());
        lines.assign(life.lines.end() - static_cast<std::ptrdiff_t>(fresh), life.lines.end());
        return fresh > 0;
      });
      for (const Json& line : lines) observer(&line);
    }
  });
}

Handle observe_service_log(const std::string& service, Platform& platform, const Observer& observer,
                           const std::stop_token& looks_last) {
  return on_thread([service, &platform, observer, looks_last](const std::stop_token& stop) {
    constexpr std::size_t lines_back = 10'000;
    const auto take = [&](const std::string& text) {
      const Json line = text;
      observer(&line);
    };
    const auto read = platform.read_log(service, lines_back, true, stop, take);
    if (!stop.stop_requested()) {
      return observer(read ? Error{Code::unavailable, "The log has broken off."} : read.error());
    }
    if (!is_wanted(looks_last)) return;
    const auto last = platform.read_log(service, lines_back, false, {}, take);
    if (!last && last.error().code != Code::not_found) observer(last.error());
  });
}

/// JSON where it is that, so that it can be matched in part; else text without its last line end.
Json content_of(std::string_view text) {
  text = without_bom(text);
  if (const auto value = parse_json(text)) return *value;
  for (const char end : {'\n', '\r'}) text.remove_suffix(text.ends_with(end) ? 1 : 0);
  return text;
}

Handle poll(const Observer& observer, const std::stop_token& looks_last,
            const std::function<std::optional<Json>()>& look) {
  return on_thread([observer, looks_last, look](const std::stop_token& stop) {
    const auto look_now = [&] {
      const std::optional<Json> value = look();
      observer(value ? &*value : nullptr);
    };
    for (bool goes_on = true; goes_on; goes_on = pause_for(stop, poll_interval)) look_now();
    if (is_wanted(looks_last)) look_now();
  });
}

}  // namespace

Subject::Subject(const Json& written) {
  if (written.is_object()) {
    kind = written.begin().key();
    name = as_text(written.front());
  } else {
    std::tie(name, key) = topic_and_key(written);
    kind = key.empty() ? "topic" : "key";
  }
}

std::string Subject::text() const {
  return kind == "topic" ? name : kind == "key" ? name + "/" + key : kind + " " + name;
}

Handle observe(const Subject& subject, Player& player, Observer observer, const std::stop_token& looks_last) {
  Stage& stage = player.stage;
  if (subject.is_in_topic()) return observe_topic(subject, stage, std::move(observer));
  if (subject.kind == "variable") return observe_variable(subject.name, player, observer);
  if (subject.kind == "file") {
    return poll(observer, looks_last, [path = stage.scenario.folder / subject.name]() -> std::optional<Json> {
      std::error_code ignored;
      // A pipe or a socket is there, but has no content to read.
      if (!std::filesystem::is_regular_file(path, ignored)) {
        return std::filesystem::exists(path, ignored) ? std::optional<Json>("") : std::nullopt;
      }
      const auto text = read_file(path);
      return text ? content_of(*text) : Json(text.error().message);
    });
  }
  if (subject.kind == "http") {
    if (!subject.name.starts_with("http://") && !subject.name.starts_with("https://")) {
      throw Finding{Verdict::nogo, quote(subject.name) + " is no URL."};
    }
    return poll(observer, looks_last,
                [&platform = stage.world.platform, url = subject.name]() -> std::optional<Json> {
                  const auto [status, body] = platform.fetch(url);
                  if (status == 0) return std::nullopt;
                  return Json{{"status", status}, {"body", content_of(body)}};
                });
  }
  const auto program = subject.kind == "service" ? nullptr : stage.program(subject.name);
  if (program) {
    return subject.kind == "log" ? observe_output(program, observer) : observe_life(program, observer);
  }
  if (subject.kind == "process" || (subject.kind == "log" && !stage.world.can_deploy)) {
    throw Finding{Verdict::nogo, "No program was started as " + quote(subject.name) + "."};
  }
  if (!stage.world.can_deploy) throw Finding{Verdict::nogo, "With --local there are no services."};
  if (subject.kind == "log") {
    return observe_service_log(subject.name, stage.world.platform, observer, looks_last);
  }
  return observe_topic(Subject("AFCurrentStates/" + subject.name), stage, std::move(observer));
}

}  // namespace af::scenario
