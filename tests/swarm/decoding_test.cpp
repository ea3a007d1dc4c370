#include <catch2/catch.hpp>

#include "base/crypto.hpp"
#include "support/temp_dir.hpp"
#include "swarm/credentials.hpp"
#include "swarm/docker_host.hpp"
#include "swarm/fault.hpp"
#include "swarm/logs.hpp"

namespace af::swarm {

TEST_CASE("an engine's errors are told apart by their messages") {
  using Kind = Fault::Kind;
  const auto [status, message, kind] = GENERATE(table<int, std::string, Kind>({
      {500, "rpc error: code = Unknown desc = update out of sequence", Kind::stale},
      {500, "rpc error: code = Unknown desc = raft: failed to process the request: node lost leader status",
       Kind::no_quorum},
      {500, "rpc error: code = DeadlineExceeded desc = context deadline exceeded", Kind::no_quorum},
      {500, "rpc error: code = Unknown desc = The swarm does not have a leader.", Kind::no_quorum},
      {500, "rpc error: code = Unknown desc = key 'a/b' is invalid", Kind::refused},
      {500, "network cheerleader not found", Kind::refused},
      {500, "rpc error: code = ResourceExhausted desc = trying to send message larger than max",
       Kind::refused},
      {503, "This node is not a swarm manager.", Kind::not_a_manager},
      {503, "Swarm is encrypted and needs to be unlocked before it can be used.", Kind::not_a_manager},
      {501, "rpc error: code = Unimplemented desc = service mode change is not allowed", Kind::refused},
      {409, "rpc error: code = AlreadyExists desc = name conflicts", Kind::name_taken},
      {502, "", Kind::unreachable},
  }));
  CAPTURE(message);
  CHECK(classify({.status = status, .body = dump({{"message", message}})}).kind == kind);
}

TEST_CASE("an error about the API version may be plain text") {
  const Fault fault = classify(
      {.status = 400, .body = "client version 1.41 is too old. Minimum supported API version is 1.44\n"});
  CHECK(fault.kind == Fault::Kind::version);
  CHECK(fault.message.ends_with("1.44"));
}

TEST_CASE("an engine's message keeps no value of a variable") {
  CHECK(
      scrubbed(
          R"(rpc error: code = InvalidArgument desc = expanding env failed: expanding env "PW=hunter2{{": unclosed action)") ==
      R"(the value of the variable "PW" is no valid template)");
}

TEST_CASE("log frames are decoded wherever the bytes are cut") {
  const auto frame = [](char stream, const std::string& text) {
    return std::string{stream, 0, 0, 0, 0, 0, 0, static_cast<char>(text.size())} + text;
  };
  const std::string body =
      frame(1, "1970-01-01T00:00:01.000000002Z a b\n") + frame(2, "1970-01-01T00:00:03Z \n");
  for (std::size_t cut = 0; cut <= body.size(); ++cut) {
    LogDecoder decoder(true);
    std::vector<LogLine> lines = decoder.feed(body.substr(0, cut));
    for (const LogLine& line : decoder.feed(body.substr(cut))) lines.push_back(line);
    REQUIRE(lines.size() == 2);
    CHECK(std::tuple(lines[0].time.count(), lines[0].is_error, lines[0].text) ==
          std::tuple(1'000'000'002, false, "a b"));
    CHECK(std::tuple(lines[1].is_error, lines[1].text) == std::tuple(true, ""));
  }
  CHECK(LogDecoder(false).feed("1970-01-01T00:00:01Z tty\r\nmore").at(0).text == "tty");
}

TEST_CASE("credentials are read as docker login stores them, and sent in URL-safe base64 with padding") {
  const test::TempDir folder;
  CHECK(read_credentials(folder.path(), "docker.io")->empty());
  folder.write(
      "config.json",
      dump({{"auths", {{"https://index.docker.io/v1/", {{"auth", base64_encode("me:?~?~?>>>:x")}}}}}}));
  std::string header = *read_credentials(folder.path(), "docker.io");
  CHECK(header.find_first_of("+/") == std::string::npos);
  std::ranges::replace(header, '-', '+');
  std::ranges::replace(header, '_', '/');
  CHECK(base64_decode(header) ==
        R"({"password":"?~?~?>>>:x","serveraddress":"https://index.docker.io/v1/","username":"me"})");
  CHECK(read_credentials(folder.path(), "other.example")->empty());

  folder.write("config.json", R"({"credsStore": "x'; touch y; '"})");
  CHECK_THAT(read_credentials(folder.path(), "docker.io").error().message,
             Catch::Contains("no name of a credential helper"));
}

TEST_CASE("Docker's ways to name an engine") {
  CHECK(address_of({"unix:///run/d.sock"})->path == "/run/d.sock");
  CHECK(net::to_text(*address_of({"tcp://manager"})) == "manager:2375");
  CHECK(net::to_text(*address_of({"https://[::1]/"})) == "[::1]:2376");
  CHECK_THAT(address_of({"ssh://manager"}).error().message, Catch::Contains("unix://PATH"));
  CHECK_THAT(address_of({"tcp://manager", "/no/such"}).error().message, Catch::Contains("/no/such/ca.pem"));
}

}  // namespace af::swarm
