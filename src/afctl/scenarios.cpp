#include <csignal>
#include <fstream>
#include <thread>

#include "afctl/api.hpp"
#include "afctl/commands.hpp"
#include "afctl/local_il.hpp"
#include "afctl/output.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "reconcile/topics.hpp"
#include "scenario/program.hpp"
#include "scenario/read.hpp"
#include "scenario/reports.hpp"
#include "scenario/runner.hpp"
#include "scenario/timing.hpp"

namespace af::afctl {
namespace {

using scenario::Verdict;

class RestPlatform final : public scenario::Platform {
 public:
  Result<Json> ask(const std::string& method, const std::string& path, const std::string& body) override {
    return answer_to({method, path, body});
  }

  Result<Json> kill(const std::string& service) override {
    return answer_to(
        {.method = "POST", .path = path_of({"_", "services", service, "kill"}), .may_repeat = false});
  }

  Result<> read_log(const std::string& service, std::size_t last, bool follows, const std::stop_token& stop,
                    const std::function<void(const std::string&)>& on_line) override {
    const auto take = [&](std::string_view text) {
      if (const Json line = json_of(text); line.contains("Text")) on_line(text_of(line["Text"]));
    };
    try {
      read_lines(
          path_of({"_", "logs"},
                  {{"service", service}, {"tail", std::to_string(last)}, {"follow", follows ? "true" : ""}}),
          take, [&] { return !stop.stop_requested(); });
      return {};
    } catch (const Stop& failure) {
      return error_of(failure);
    }
  }

  std::pair<int, std::string> fetch(const std::string& url) override {
    constexpr std::size_t longest = 16 << 20;
    const std::size_t path = std::min(url.find_first_of("/?", url.find("//") + 2), url.size());
    std::string body;
    const auto deadline = scenario::right_now() + std::chrono::seconds(5);
    HttpAnswer answer = send({url.substr(0, path)}, {"GET", url.substr(path)}, [&](std::string_view bytes) {
      return body.append(bytes).size() < longest && scenario::right_now() < deadline;
    });
    return {answer.status, answer.status == 200 ? std::move(body)
                           : answer.status == 0 ? ""
                                                : std::move(answer.body)};
  }

 private:
  static Result<Json> answer_to(const HttpRequest& request) {
    try {
      return json_of(call(request).body);
    } catch (const Stop& stop) {
      return error_of(stop);
    }
  }

  /// A spec that afd refuses is the scenario's fault, so it counts like an afd that is away.
  static Error error_of(const Stop& stop) {
    return {code_of(stop) == "not_found" ? Code::not_found : Code::unavailable, stop.message};
  }
};

/// The first signal ends the run, which is then torn down; a second ends the program. This must come
/// before any other thread is started.
std::stop_token catch_interruptions() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int each : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, each);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // Nor may a reader that has gone, as after `| head`, prevent the teardown.
  std::signal(SIGPIPE, SIG_IGN);
  const std::stop_source interruption;
  std::thread([signals, interruption] {
    int number = 0;
    sigwait(&signals, &number);
    print_note("afctl: tearing down; press Ctrl-C again to leave at once");
    interruption.request_stop();
    // timeout(1), for one, sends its signal twice.
    const Instant first = scenario::right_now();
    while (sigwait(&signals, &number) == 0 &&
           (number != SIGINT || scenario::right_now() - first < std::chrono::milliseconds(500))) {
    }
    scenario::Program::kill_all();
    std::_Exit(static_cast<int>(Verdict::nogo));
  }).detach();
  return interruption.get_token();
}

std::map<std::string, std::string> given_variables(const Arguments& arguments) {
  std::map<std::string, std::string> given;
  for (const std::string& each : arguments.settings) {
    if (!contains(each, "=")) throw Stop{Exit::bad_input, "--set takes NAME=VALUE, not " + quote(each) + "."};
    given[each.substr(0, each.find('='))] = each.substr(each.find('=') + 1);
  }
  return given;
}

/// All are read before any runs, so that a slip in the last does not cost a whole run.
std::vector<Result<scenario::Scenario>> read_all(const Arguments& arguments) {
  const auto given = given_variables(arguments);
  std::vector<Result<scenario::Scenario>> scenarios;
  for (const std::string& file : arguments.names) {
    const auto bytes = read_file(file, std::size_t{16} << 20);
    scenarios.push_back(bytes ? scenario::read_scenario(file, *bytes, given) : bytes.error());
  }
  for (const auto& each : given) {
    const auto may_have = [&](const auto& read) {
      return !read || read->environment.contains(each.first) || read->matrix.contains(each.first);
    };
    if (std::ranges::none_of(scenarios, may_have)) {
      throw Stop{Exit::bad_input, "No scenario has " + quote(each.first) + " in its environment or matrix."};
    }
  }
  return scenarios;
}

scenario::RunOptions options_for(const Arguments& arguments, const scenario::Scenario& read) {
  scenario::RunOptions options{parse_number<std::uint64_t>(arguments.seed).value_or(1), arguments.order,
                               arguments.local ? "afctl test --local" : "afctl test"};
  for (const auto& [name, value] : given_variables(arguments)) {
    if (read.environment.contains(name)) {
      options.command += " --set " + scenario::shell_word(std::string(name).append("=").append(value));
    }
  }
  return options;
}

scenario::Outcome not_run(const std::string& file, const std::string& name, const std::string& why) {
  return {.name = name, .file = file, .finding = {Verdict::nogo, why}, .began = scenario::time_of_day()};
}

std::map<std::string, std::string> contact_of(const Options& options) {
  return {{"AF_URL", join(options.urls, ",")}, {"AF_TOKEN", options.token}};
}

scenario::Outcome run_one(const Arguments& arguments, const scenario::Scenario& read,
                          const std::stop_token& interruption) {
  RestPlatform platform;
  if (arguments.local) {
    const LocalIl local;
    const Options options = local.options();
    scenario::World world{Il(options), platform, contact_of(options), false, interruption};
    return run_scenario(read, world, options_for(arguments, read));
  }
  if (const auto reached = platform.ask("GET", "/_/whoami", ""); !reached) {
    return not_run(read.file, read.name, reached.error().message);
  }
  const Options options = library_options(std::chrono::seconds(15));
  scenario::World world{Il(options), platform, contact_of(options), true, interruption};
  scenario::Outcome outcome = run_scenario(read, world, options_for(arguments, read));
  const auto published =
      platform.ask("PUT", path_of({reconcile::topic::test_results, "values", "scenario/" + outcome.name}),
                   dump(to_json(outcome)));
  if (!published) outcome.notes.push_back("The result is not in AFTestResults: " + published.error().message);
  return outcome;
}

void write_report(const std::string& file, const std::string& content) {
  if (file.empty()) return;
  std::ofstream out(file, std::ios::binary);
  if (!(out << content).flush()) throw Stop{Exit::bad_input, "Cannot write " + quote(file) + "."};
}

}  // namespace

Exit run_scenarios(const Arguments& arguments) {
  const std::stop_token interruption = catch_interruptions();
  const auto scenarios = read_all(arguments);
  // A report of an earlier run must not be taken for this one's.
  for (const std::string& file : {arguments.junit, arguments.html}) write_report(file, "");
  std::vector<scenario::Outcome> outcomes;
  Json results = Json::array();
  for (std::size_t i = 0; i < scenarios.size(); ++i) {
    const std::string& file = arguments.names[i];
    const scenario::Outcome& outcome = outcomes.emplace_back(
        !scenarios[i]                   ? not_run(file, file, scenarios[i].error().message)
        : interruption.stop_requested() ? not_run(file, scenarios[i]->name, "It was interrupted.")
                                        : run_one(arguments, *scenarios[i], interruption));
    results.push_back(to_json(outcome));
    if (arguments.wants_json()) continue;
    print(headline_of(outcome));
    for (const std::string& line : details_of(outcome)) print("  " + line);
    std::fflush(stdout);
  }
  if (arguments.wants_json()) print_json(dump(results));
  write_report(arguments.junit, junit_report(outcomes));
  write_report(arguments.html, html_report(outcomes));
  const auto has = [&](Verdict verdict) {
    return std::ranges::count(outcomes, verdict, &scenario::Outcome::verdict) > 0;
  };
  return static_cast<Exit>(has(Verdict::fail)   ? Verdict::fail
                           : has(Verdict::nogo) ? Verdict::nogo
                                                : Verdict::pass);
}

}  // namespace af::afctl
