#include <fmt/format.h>

#include <iostream>
#include <sstream>

#include "base/loop.hpp"
#include "input/workspace.hpp"

namespace af::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;

std::string yaml_service(const std::string& name) {
  return "Name: " + name + "\nContainerSpec:\n  Image: nginx\n";
}

TEST_CASE_METHOD(Workspace, "JSON documents keep their text") {
  const std::string web = R"({"Name": "web",   "containerSpec": {"Image": "nginx"}})";
  const std::string net = R"({ "Name": "net", "Kind": "network" })";
  add("a.json", "[" + web + ",\n" + net + "]\n");
  const auto documents = load().documents;
  REQUIRE(documents.size() == 2);
  CHECK(documents[0].text == web);
  CHECK(documents[1].text == net);
  CHECK(documents[1].document.kind == spec::Kind::network);
}

TEST_CASE_METHOD(Workspace, "the stack is set on documents that lack it, and must agree on others") {
  request.stack = "shop";
  const std::string own = R"({"Name": "b",  "Kind": "Network", "Stack": "shop"})";
  add("a.yaml", yaml_service("a"));
  add("b.json", own);
  CHECK(sent("a")["Stack"] == "shop");
  CHECK(load().documents[0].document.stack == "shop");
  CHECK(load().documents[0].document.normal["Stack"] == "shop");
  CHECK(load().documents[1].text == own);

  add("c.yaml", yaml_service("c") + "stack: other\n");
  CHECK(error() == R"(c.yaml:4:1: /stack: Stack is "other", but --stack is "shop".)");
  request.stack = "no good";
  CHECK_THAT(error(), StartsWith(R"(--stack: "no good" is no valid name)"));
}

TEST_CASE_METHOD(Workspace, "a folder gives its spec files in order") {
  request.paths = {dir.path() / "specs"};
  dir.write("specs/notes.txt", "x");
  dir.write("specs/.hidden.yaml", "x");
  dir.write("specs/deeper.yaml/c.yaml", "x");
  CHECK(error() == "specs:1:1: The folder holds no .json, .yaml or .yml file.");
  dir.write("specs/2.YML", "---\n" + yaml_service("b") + "---\n" + yaml_service("c") + "---\n");
  dir.write("specs/1.Json", R"({"Kind": "Config", "Name": "a", "Text": "x"})");
  CHECK(names() == Texts{"a", "b", "c"});
}

TEST_CASE_METHOD(Workspace, "standard input holds JSON or YAML") {
  const std::string text = GENERATE(R"({"Kind": "Network", "Name": "n"})", "{Kind: Network, Name: n}");
  const std::istringstream stream(text);
  auto* const original = std::cin.rdbuf(stream.rdbuf());
  const Handle restore = on_release([&] { std::cin.rdbuf(original); });
  request.paths = {"-"};
  CHECK(names() == Texts{"n"});
}

TEST_CASE_METHOD(Workspace, "the output of docker service inspect is a spec") {
  add(GENERATE("a.json", "a.yaml"), R"([{"ID": "x", "Version": {"Index": 9}, "Spec": {"Name": "web",
      "TaskTemplate": {"ContainerSpec": {"Image": "nginx"}}, "Mode": {"Replicated": {"Replicas": 3}}}}])");
  request.stack = "shop";
  CHECK(load().documents.at(0).document.normal["Mode"] == json(R"({"Replicated": {"Replicas": 3}})"));
  CHECK(sent("web")["Spec"]["Stack"] == "shop");
}

TEST_CASE_METHOD(Workspace, "YAML scalars take their type from the schema") {
  add("a.yaml", R"(
Name: 010
Labels: {country: no, version: 1.10}
ContainerSpec:
  Image: nginx
  Args: [22:22, true, 1e3]
  ReadOnly: yes
  Init: No
  Secrets: [{SecretName: key, File: {UID: 10, Mode: 0440}}]
UpdateConfig: {Parallelism: 010, MaxFailureRatio: .5, Delay: 10s}
Mode:
  Global:
)");
  CHECK(sent("010") == json(R"({"Name": "010", "Labels": {"country": "no", "version": "1.10"},
      "ContainerSpec": {"Image": "nginx", "Args": ["22:22", "true", "1e3"], "ReadOnly": true, "Init": false,
                        "Secrets": [{"SecretName": "key", "File": {"UID": "10", "Mode": 288}}]},
      "UpdateConfig": {"Parallelism": 10, "MaxFailureRatio": 0.5, "Delay": "10s"}, "Mode": {"Global": {}}})"));
}

TEST_CASE_METHOD(Workspace, "a map's own keys win over merged ones, and earlier maps over later") {
  add("a.yaml", R"(
- {Kind: Network, Name: a, Labels: &one {x: 1, y: 1}, Options: &two {y: 2, z: 2}}
- {Kind: Network, Name: b, Labels: {<<: [*one, *two], x: 3}}
)");
  CHECK(sent("b")["Labels"] == json(R"({"x": "3", "y": "1", "z": "2"})"));
}

TEST_CASE_METHOD(Workspace, "a byte order mark and CRLF change nothing") {
  add("a.yaml", "\xEF\xBB\xBFKind: Config\r\nName: a\r\nText: |\r\n  one\r\n  two\r\n");
  add("b.json", "\xEF\xBB\xBF{\"Kind\": \"Network\",\r\n\"Name\": \"b\"}\r\n");
  CHECK(sent("a")["Text"] == "one\ntwo\n");
  CHECK(load().documents[1].text == "{\"Kind\": \"Network\",\n\"Name\": \"b\"}");
}

TEST_CASE_METHOD(Workspace, "a fault begins with its place") {
  const auto [name, content, message] = GENERATE(table<std::string, std::string, std::string>({
      {"a.json", "[\n {\"Name\": \"a\",\n  \"ContainerSpec\": {\"Imag\": \"x\"}}]",
       R"(a.json:3:21: /0/ContainerSpec/Imag: Unknown field "Imag". Did you mean "Image"?)"},
      {"a.json", "{\"Kind\": \"Network\", \"Name\": \"a\", \"Labels\": {\n\"a/b\": 1.5}}",
       "a.json:2:1: /Labels/a~1b: Expected a string"},
      {"a.json", "{\"a\": 1,\n \"a\": 2}",
       R"(a.json:2:2: The key "a" stands twice; the first is in line 1.)"},
      {"a.json", "{\"a\": 1,\n}", "a.json:2:1: Malformed JSON: unexpected '}'"},
      {"a.json", "[]", "a.json:1:1: The array is empty."},
      {"a.json", " \n", "a.json:1:1: The file is empty."},
      {"a.json", std::string("{\0\"\0", 4), "a.json:1:1: This line is not UTF-8"},
      {"a.json", std::string(101, '[') + std::string(101, ']'),
       "a.json:1:1: The JSON is nested more than 100"},
      {"a.yaml", "# nothing\n", "a.yaml:1:1: The file is empty."},
      {"a.yaml", "Name: a\nText: caf\xE9\n", "a.yaml:2:1: This line is not UTF-8"},
      {"a.yaml", yaml_service("a") + "  TTY: maybe\n",
       "a.yaml:4:3: /ContainerSpec/TTY: Expected true or false"},
      {"a.yaml", yaml_service("a") + "Name: b\n", R"(a.yaml:4:1: The key "Name" stands twice)"},
      {"a.yaml", yaml_service("a") + "Kind: Pod\n", "a.yaml:4:1: /Kind: Expected one of Service"},
      {"a.yaml", yaml_service("a") + "  User: \"me\n  TTY: yes\n",
       "a.yaml:6:2: Malformed YAML: a quote above is never closed."},
      {"a.yaml", "- text\n", "a.yaml:1:3: /0: Expected a service"},
      {"a.yaml", ",", "a.yaml:1:1: Malformed YAML"},
      {"a.yaml", "a: &a [*a]", "a.yaml:1:8: An alias cannot stand inside its own anchor."},
      {"a.yaml", std::string(101, '[') + std::string(101, ']'),
       "a.yaml:1:101: The YAML is nested more than 100"},
      {"a.yaml", std::string(200'000, '['), "a.yaml:1:1: The YAML is nested more than 100"},
  }));
  add(name, content);
  CHECK_THAT(error(), StartsWith(message));
}

TEST_CASE_METHOD(Workspace, "every faulty document has a line, and a name given twice has both places") {
  add("a.yaml", yaml_service("web") + "---\nName: b\n");
  add("b.yaml", "\n" + yaml_service("WEB") + "---\n{Kind: Network, Name: web}\n");
  request.paths.push_back(dir.path() / "gone.yaml");
  CHECK(split(error(), '\n') ==
        Texts{"a.yaml:5:1: ContainerSpec.Image is missing.",
              R"(b.yaml:2:1: The service "WEB" is declared twice; the first is at a.yaml:1:1.)",
              R"(gone.yaml:1:1: Cannot read "gone.yaml": No such file or directory.)"});
}

TEST_CASE_METHOD(Workspace, "a warning points at the value that raised it") {
  add("a.yaml", yaml_service("a") + "Placement:\n  Constraints:\n  - node.role==worker\n  - node.ssd==1\n");
  CHECK(
      load().warnings ==
      Texts{
          R"(a.yaml:7:5: /Placement/Constraints/1: The constraint "node.ssd==1" is read as "node.labels.ssd==1".)"});
}

TEST_CASE_METHOD(Workspace, "no message repeats a password or a control character") {
  const std::string line =
      GENERATE("Env: {A: !hunter2 }", "Env: {A: *hunter2}", "Env: {A=hunter2}", "Env: [A=hunter2: x]",
               "Env: {A=hunter2, A=hunter2}", "Env: [=hunter2]", "Env: A=hunter2", "A=hunter2: x",
               "Env: [\"A=\\hunter2\"]", "\"\\e[2J\": x");
  add("a.yaml", yaml_service("a") + "  " + line + "\n");
  CHECK_THAT(error(), StartsWith("a.yaml:") && !Contains("unter2") && !Contains("\x1b"));
}

TEST_CASE_METHOD(Workspace, "aliases cannot multiply without bound") {
  std::string text = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 60; ++i) text += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  add("a.yaml", text);
  CHECK_THAT(error(), Contains("Anchors and aliases repeat more than 1000000 values"));
}

}  // namespace
}  // namespace af::test
