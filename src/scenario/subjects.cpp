#include "scenario/subjects.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "scenario/variables.hpp"

namespace af::scenario {
namespace {

using namespace std::chrono_literals;

/// For what cannot be watched.
constexpr Duration poll_interval = 20ms;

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
    if (!shared.contains(name))
      return observer(player.variables.contains(name) ? &player.variables[name] : nullptr);
    (stage.listeners[owner.get()] = [name, observer](const Json& now) { observer(&now[name]); })(shared);
  });
  return on_release(
      [&stage, owner] { stage.shared.change([&](const Json&) { stage.listeners.erase(owner.get()); }); });
}

Handle observe_life(const std::shared_ptr<Program>& program, const Observer& observer) {
  return on_thread([program, observer](const std::stop_token& stop) {
    for (bool is_first = true, runs = true; runs; is_first = false) {
      Json value;
      program->life.await(stop, for_ever, [&](const Program::Life& life) {
        runs = !life.exit_code;
        value = {{"running", runs}};
        if (life.exit_code) value["exitCode"] = *life.exit_code;
        return is_first || !runs;
      });
      observer(&value);
    }
  });
}

Handle observe_output(const std::shared_ptr<Program>& program, const Observer& observer) {
  return on_thread([program, observer](const std::stop_token& stop) {
    for (std::size_t seen = 0;;) {
      std::vector<Json> lines;
      program->life.await(stop, for_ever, [&](const Program::Life& life) {
        const std::size_t fresh =
            std::min(life.lines_printed - std::exchange(seen, life.lines_printed), life.lines.size());
        lines.assign(life.lines.end() - static_cast<std::ptrdiff_t>(fresh), life.lines.end());
        return fresh > 0;
      });
      for (const Json& line : lines) observer(&line);
      if (stop.stop_requested()) return;
    }
  });
}

Handle observe_service_log(const std::string& service, Platform& platform, const Observer& observer) {
  return on_thread([service, &platform, observer](const std::stop_token& stop) {
    constexpr std::size_t lines_back = 10'000;
    const auto read = platform.read_log(service, lines_back, true, stop, [&](const std::string& text) {
      const Json line = text;
      observer(&line);
    });
    if (!stop.stop_requested())
      observer(read ? Error{Code::unavailable, "The log has broken off."} : read.error());
  });
}

/// JSON where it is that, so that it can be matched in part.
Json content_of(const std::string& text) {
  const auto value = parse_json(without_bom(text));
  return value && value->is_structured() ? *value : Json(text);
}

Handle poll(const Observer& observer, const std::function<std::optional<Json>()>& look) {
  return on_thread([observer, look](const std::stop_token& stop) {
    for (bool goes_on = true; goes_on; goes_on = pause_for(stop, poll_interval)) {
      const std::optional<Json> value = look();
      observer(value ? &*value : nullptr);
    }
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

Handle observe(const Subject& subject, Player& player, Observer observer) {
  Stage& stage = player.stage;
  if (subject.kind == "key" || subject.kind == "topic")
    return observe_topic(subject, stage, std::move(observer));
  if (subject.kind == "variable") return observe_variable(subject.name, player, observer);
  if (subject.kind == "file") {
    return poll(observer, [path = stage.scenario.folder / subject.name]() -> std::optional<Json> {
      std::error_code ignored;
      // A pipe or a socket is there, but has no content to read.
      if (!std::filesystem::is_regular_file(path, ignored))
        return std::filesystem::exists(path, ignored) ? std::optional<Json>("") : std::nullopt;
      const auto text = read_file(path);
      return text ? content_of(*text) : Json(text.error().message);
    });
  }
  if (subject.kind == "http") {
    if (!subject.name.starts_with("http://") && !subject.name.starts_with("https://"))
      throw Finding{Verdict::nogo, quote(subject.name) + " is no URL."};
    return poll(observer, [&platform = stage.world.platform, url = subject.name]() -> std::optional<Json> {
      const auto [status, body] = platform.fetch(url);
      if (status == 0) return std::nullopt;
      return Json{{"status", status}, {"body", content_of(body)}};
    });
  }
  const auto program = subject.kind == "service" ? nullptr : stage.program(subject.name);
  if (program)
    return subject.kind == "log" ? observe_output(program, observer) : observe_life(program, observer);
  if (subject.kind == "process" || (subject.kind == "log" && !stage.world.can_deploy))
    throw Finding{Verdict::nogo, "No program was started as " + quote(subject.name) + "."};
  if (!stage.world.can_deploy) throw Finding{Verdict::nogo, "With --local there are no services."};
  if (subject.kind == "log") return observe_service_log(subject.name, stage.world.platform, observer);
  return observe_topic(Subject("AFCurrentStates/" + subject.name), stage, std::move(observer));
}

}  // namespace af::scenario
