#include <af/json.hpp>
#include <future>
#include <iostream>

namespace {

/// The rule of this example: no attribute `delay` is set to a negative number. Gives the objection, if any.
std::string objection_to(const nlohmann::json& request) {
  const nlohmann::json::json_pointer commands("/cs/commands");
  for (const nlohmann::json& command :
       request.contains(commands) ? request[commands] : nlohmann::json::array()) {
    if (!command.contains("attributeId") || !command.contains("value") || command["attributeId"] != "delay")
      continue;
    if (!command["value"].is_number() || command["value"] < 0)
      return "A delay is a number of minutes, from 0.";
  }
  return {};
}

}  // namespace

// Judges each request to the sandboxes of the root OnPP. The sandbox manager, with validated=OnPP, waits for
// that.
int main() try {
  const std::string prefix = "SBRequests";
  std::promise<std::string> end;
  af::Il il;
  const af::Handle watch = il.follow({{prefix + "OnPP*"}}, [&](const af::Result<af::Update>& update) {
    if (!update) return end.set_value(update.error().message);
    for (const af::Event& event : update->events) {
      if (event.kind != af::Event::Kind::put) continue;
      const std::string objection = objection_to(nlohmann::json::parse(event.entry->value, nullptr, false));
      // The revision ties the verdict to this very request, whatever is later written under its key.
      const nlohmann::json verdict = {{"revision", event.entry->revision},
                                      {"status", objection.empty() ? "OK" : "REJECTED"},
                                      {"message", objection}};
      il.put("SBValidated" + event.topic.substr(prefix.size()), event.entry->key, verdict.dump(),
             [](const auto& written) {
               if (!written) std::cerr << written.error().message << '\n';
             });
    }
  });
  std::cerr << end.get_future().get() << '\n';
  return 1;
} catch (const af::Exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
