#include <fmt/format.h>

#include "input/workspace.hpp"

namespace af::test {
namespace {

TEST_CASE_METHOD(StackWorkspace, "variables are replaced as in a shell") {
  const auto [written, meant] = GENERATE(table<std::string, std::string>({
      {"$V ${V}x $V-x", "v vx v-x"},
      {"${V:-d} ${EMPTY:-d} ${NONE:-d}", "v d d"},
      {"${V-d} ${EMPTY-d} ${NONE-d}", "v  d"},
      {"${V:+a} ${EMPTY:+a} ${NONE:+a}", "a  "},
      {"${V+a} ${EMPTY+a} ${NONE+a}", "a a "},
      {"${V:?e} ${EMPTY?e}", "v "},
      {"$$V $$$V $(date) $1 5$", "$V $v $(date) $1 5$"},
      {"${NONE:-${EMPTY:-<$V>}}", "<v>"},
      {"${V:-$NONE ${NONE:?e}}", "v"},
      {"${V:-{a}} ${NONE:-{a}}", "v {a}"},
      {"$DOLLAR", "$V"},
  }));
  request.environment = {{"V", "v"}, {"EMPTY", ""}, {"DOLLAR", "$V"}};
  add_web("command: ['" + written + "']");
  CHECK(container()["Args"][0] == meant);
  CHECK(load().warnings.empty());
}

TEST_CASE_METHOD(StackWorkspace, "an unset variable is named once, and read as empty") {
  add_web("command: [a$NONE, b$NONE]", "x-unused: ${OTHER:?}");
  CHECK(container()["Args"] == Texts{"a", "b"});
  CHECK(load().warnings == Texts{R"(s.yml:4:15: /services/web/command/0: The variable "NONE" is not set; )"
                                 "it is read as empty. For a plain $, write $$."});
}

TEST_CASE_METHOD(StackWorkspace, "a fault in a variable is an error that repeats no value") {
  const auto [written, message] = GENERATE(table<std::string, std::string>({
      {"hunter2${NONE?set it}", R"(The variable "NONE" is not set: "set it")"},
      {"${EMPTY:?}", R"(The variable "EMPTY" is empty.)"},
      {"${hunter2", "Expected ${NAME}"},
      {"${a.hunter2}", "Expected ${NAME}"},
      {"${A:-hunter2", "Expected ${NAME}"},
  }));
  request.environment = {{"EMPTY", ""}};
  add_web("environment: {A: '" + written + "'}");
  CHECK_THAT(error(), Catch::StartsWith("s.yml:4:19: /services/web/environment/A: " + message) &&
                          !Catch::Contains("hunter2"));
}

TEST_CASE_METHOD(StackWorkspace, "an error comes with the unset variables that may have caused it") {
  add("s.yml", "services: {web: {image: 'nginx:$TAG'}}");
  CHECK_THAT(error(), Catch::Contains("is no image reference") && Catch::Contains(R"("TAG" is not set)"));
}

TEST_CASE_METHOD(StackWorkspace, ".env gives variables, and the process wins") {
  dir.write(".env",
            "\xEF\xBB\xBF# note\r\nA=file\r\nexport B = two words # note\r\n\r\nC='$A # \\n'\r\n"
            "D=\"$A\\t\\$A\r\nmore\" # note\r\nE=a#b\r\nF=");
  request.environment = {{"A", "process"}};
  add_web("environment: [A, B, C, D, E, F, G]");
  CHECK(container()["Env"] ==
        Texts{"A=process", "B=two words", "C=$A # \\n", "D=process\t$A\nmore", "E=a#b", "F=", "G"});

  dir.write(".env", "B='1\n2'\nC=\"hunter2\n");
  CHECK(error() == ".env:3:1: The quote is never closed.");
}

TEST_CASE_METHOD(StackWorkspace, "variables cannot multiply without bound") {
  std::string text = "V0=xx\n";
  for (int i = 1; i < 60; ++i) text += fmt::format("V{0}=$V{1}$V{1}\n", i, i - 1);
  dir.write(".env", text);
  add_web("");
  CHECK_THAT(error(), Catch::Contains("Variables insert more than 64 MiB."));
}

TEST_CASE_METHOD(StackWorkspace, "an env_file is taken as it stands, and environment wins") {
  dir.write("one.env", "# note\nA=1\nB=1\n  C=$A # kept\nD=\"q\"\nHOME\nNONE\n");
  dir.write("two.env", "A=2\r\n");
  request.environment = {{"HOME", "/home/me"}, {"E", "filled"}};
  add_web("env_file: [one.env, two.env], environment: {B: 3, E: ''}");
  CHECK(container()["Env"] == Texts{"A=2", "B=3", "C=$A # kept", "D=\"q\"", "HOME=/home/me", "E=filled"});
  CHECK(load().warnings == Texts{R"(one.env:5:1: As in Docker, the quotes are part of the value of "D".)"});

  dir.write("two.env", "\nexport A=hunter2\n");
  CHECK_THAT(error(), Catch::StartsWith("two.env:2:1: Expected NAME=value") && !Catch::Contains("hunter2"));
}

}  // namespace
}  // namespace af::test
