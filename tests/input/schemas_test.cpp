#include <fstream>

#include "base/files.hpp"
#include "input/json_schema.hpp"
#include "input/settings.hpp"
#include "input/workspace.hpp"

namespace af::test {
namespace {

TEST_CASE("specs/service.schema.json is what the tables say") {
  const std::string path = AF_SOURCE_DIR "/specs/service.schema.json";
  const std::string fresh = input::json_schema().dump(2) + "\n";
  if (!environment("AF_UPDATE_SCHEMA").empty()) std::ofstream(path) << fresh;
  const auto committed = read_file(path);
  INFO("Run this test with AF_UPDATE_SCHEMA=1 to write the file again.");
  CHECK((committed && *committed == fresh));
}

TEST_CASE("the JSON Schema has the types, ranges and required names of the tables") {
  const Json service = input::json_schema()["definitions"]["Service"];
  const Json& port = dig(service, "properties", "EndpointSpec", "properties", "Ports", "items");
  CHECK(dig(port, "properties", "TargetPort") ==
        json(R"({"type": "integer", "minimum": 1, "maximum": 65535})"));
  CHECK(dig(port, "properties", "Protocol", "enum") == json(R"(["tcp", "udp", "sctp"])"));
  CHECK(dig(port, "required") == json(R"(["TargetPort"])"));
  CHECK(dig(port, "additionalProperties") == false);
}

TEST_CASE_METHOD(Workspace, "settings are read against any schema") {
  using namespace spec::fields;
  const spec::Field schema = object("", {text("listen"), boolean("reconcile"), duration("timeout")});
  const auto read = [&](const std::string& name, const std::string& content) {
    const auto settings = input::read_settings(dir.write(name, content), schema);
    return settings ? *settings : Json(relative(settings.error().message));
  };
  CHECK(read("a.yaml", "Listen: 7480\nreconcile: yes\ntimeout: 2s\n") ==
        json(R"({"listen": "7480", "reconcile": true, "timeout": 2000000000})"));
  CHECK(read("a.json", R"({"reconcile": true})") == json(R"({"reconcile": true})"));
  CHECK(read("a.yaml", "# all defaults\n") == Json::object());
  CHECK(read("a.json", "") == Json::object());
  CHECK(read("a.yaml", "\nlisen: x\n") ==
        R"(a.yaml:2:1: /lisen: Unknown field "lisen". Did you mean "listen"?)");
  CHECK(read("a.yaml", "listen: a\n---\nlisten: b\n") ==
        "a.yaml:3:1: Settings are one YAML document, but this is a second.");
  CHECK(input::read_settings(dir.path() / "gone.yaml", schema).error().code == Code::not_found);
}

}  // namespace
}  // namespace af::test
