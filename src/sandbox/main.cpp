#include <spdlog/spdlog.h>

#include <algorithm>
#include <future>
#include <iostream>

#include "base/text.hpp"
#include "sandbox/manager.hpp"
#include "service/runtime.hpp"

namespace {

using namespace af;

std::vector<std::string> names_in(const char* variable, const std::string& otherwise) {
  std::vector<std::string> names;
  for (const std::string& part : split(service::setting(variable, otherwise), ',')) {
    const std::string name(trim(part));
    if (name.empty()) continue;
    if (!model::is_name(name)) {
      throw std::runtime_error(fmt::format("{}: {} is no name of a root", variable, quote(name)));
    }
    names.push_back(name);
  }
  return names;
}

sandbox::Settings read_settings() {
  sandbox::Settings settings{.reply_life = service::duration_setting("keepRepliesFor", "10m"),
                             .validator_patience = service::duration_setting("validatorTimeout", "1m")};
  for (const std::string& name : names_in("roots", "")) settings.roots.push_back({name});
  if (settings.roots.empty()) throw std::runtime_error("it needs the variable roots, such as roots=OnPP");
  for (const std::string& name : names_in("validated", "")) {
    const auto root = std::ranges::find(settings.roots, lower(name),
                                        [](const sandbox::Root& each) { return lower(each.name); });
    if (root == settings.roots.end()) {
      throw std::runtime_error("validated: " + quote(name) + " is none of the roots");
    }
    root->is_validated = true;
  }
  return settings;
}

void serve(const service::AwaitSignal& await_signal) {
  Options options = Options::from_environment();
  // Short enough to end within Swarm's grace period.
  options.timeout = std::chrono::seconds(8);
  options.on_connection = [](const Result<>& state) {
    state ? spdlog::info("connected to the IL")
          : spdlog::warn("no connection: {}", printable(state.error().message));
  };
  std::promise<std::string> end;
  std::future<std::string> ended = end.get_future();
  const sandbox::Manager manager(Il(options), read_settings(),
                                 [&](const std::string& why) { end.set_value(why); });
  std::uint64_t ticks = 0;
  for (bool was_serving = false; !await_signal(std::chrono::milliseconds(was_serving ? 1000 : 10));) {
    if (ended.wait_for(Duration{}) == std::future_status::ready) throw std::runtime_error(ended.get());
    if (!manager.is_serving()) continue;
    if (!std::exchange(was_serving, true)) spdlog::info("serving");
    if (std::exchange(ticks, manager.ticks()) != manager.ticks()) service::report_health("");
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view word = argc == 2 ? argv[1] : "";
  if (argc == 1 || word == "health") return service::run("af-sandbox", word == "health", serve);
  std::cout << "af-sandbox " AF_VERSION
               ", the sandbox manager. It takes no arguments, but the variables roots, validated,\n"
               "keepRepliesFor and validatorTimeout. See afctl sandbox --help for working with sandboxes.\n";
  return word == "--help" || word == "--version" ? 0 : 2;
}
