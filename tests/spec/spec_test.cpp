#include <catch2/catch.hpp>

#include "spec/difference.hpp"
#include "spec/document.hpp"
#include "spec/image.hpp"
#include "spec/normalise.hpp"
#include "spec/schema.hpp"
#include "spec/service.hpp"

namespace af::spec {
namespace {

/// A service with more members in its container spec, and at the top.
Result<Document> parsed(const std::string& container, const std::string& top = "") {
  return parse_document(Kind::service, Json::parse(R"({"Name":"web","ContainerSpec":{"Image":"x")" +
                                                   container + "}" + top + "}"));
}

}  // namespace

TEST_CASE("both forms, in any letter case, have one normal form") {
  const Json engine =
      Json::parse(R"({"name": "web", "tasktemplate": {"CONTAINERSPEC": {"image": "docker.io/library/x:latest",
      "env": ["B=2", "A=1"], "Args": [], "TTY": false, "Isolation": "default", "StopGracePeriod": 10000000000, "DNSConfig": {}},
      "Resources": {"Limits": {"MemoryBytes": 536870912}}, "RestartPolicy": {"Condition": "ANY", "MaxAttempts": 0}},
      "Mode": {"Replicated": {}}, "EndpointSpec": {"Mode": "vip"}, "Labels": {"af.owner": "x"}})");
  const auto flat = parsed(R"(,"Env":{"A":1,"B":"2"})", R"(,"Resources":{"Limits":{"MemoryBytes":"512M"}})");
  CHECK(parse_document(Kind::service, engine)->normal == flat->normal);
  CHECK(parse_document(Kind::service, flat->normal)->normal == flat->normal);
  CHECK(parse_document(Kind::service, {{"ID", "abc"}, {"Spec", engine}})->normal == flat->normal);
}

TEST_CASE("the output of inspect is unwrapped once") {
  const Json inner = {{"ID", "b"}, {"Spec", parsed("")->normal}};
  CHECK(parse_document(Kind::service, {{"ID", "a"}, {"Spec", inner}}).error().pointer == "/Spec/ID");
}

TEST_CASE("a zero that means something is kept") {
  const auto service = parsed(R"(,"Init":false,"StopGracePeriod":0)",
                              R"(,"Mode":{"Replicated":{"Replicas":0}},"UpdateConfig":{"Parallelism":0})");
  CHECK(dump(flattened(service->normal)) ==
        R"({"ContainerSpec":{"Image":"x:latest","Init":false,"StopGracePeriod":0},)"
        R"("Mode":{"Replicated":{"Replicas":0}},"Name":"web","UpdateConfig":{"Parallelism":0}})");
}

TEST_CASE("what Swarm would take and then never run, or silently read otherwise, is refused with its place") {
  const auto [container, top, pointer,
              hint] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {R"(,"Env":["=x"])", "", "/ContainerSpec/Env/0", "name is empty"},
      {R"(,"Env":{"V":1.10})", "", "/ContainerSpec/Env/V", "a string"},
      {R"(,"image":"y")", "", "/ContainerSpec/image", "twice"},
      {R"(,"StopGracePeriod":30)", "", "/ContainerSpec/StopGracePeriod", "\"30s\""},
      {R"(,"Mounts":[{"Source":"d","Target":"rel"}])", "", "/ContainerSpec/Mounts/0", "absolute"},
      {R"(,"Mounts":[{"Target":"/a"},{"Target":"/a"}])", "", "/ContainerSpec/Mounts", "Two mounts"},
      {R"(,"Secrets":[{"SecretName":"s","File":{"UID":"www"}}])", "", "/ContainerSpec/Secrets/0/File/UID",
       "numeric"},
      {"", R"(,"Image":"y")", "/Image", "ContainerSpec.Image"},
      {"", R"(,"Placment":{})", "/Placment", "\"Placement\""},
      {"", R"(,"Placement":{"Constraints":["node.role=manager"]})", "/Placement/Constraints/0", "KEY==VALUE"},
      {"", R"(,"Placement":{"Constraints":["node.role=='manager'"]})", "/Placement/Constraints/0",
       "without quotes"},
      {"", R"(,"Placement":{"Constraints":["zone==a"]})", "/Placement/Constraints/0", "node.labels.NAME"},
      {"", R"(,"Mode":{"Replicated":{"Replicas":-1}})", "/Mode/Replicated/Replicas", "at least 0"},
      {"", R"(,"Mode":{"Replicated":{"Replicas":1.0}})", "/Mode/Replicated/Replicas", "whole number"},
      {"", R"(,"Mode":{"Replicated":{},"Global":{}})", "/Mode", "one mode"},
      {"", R"(,"EndpointSpec":{"Ports":[{"TargetPort":80,"Protocol":"tpc"}]})",
       "/EndpointSpec/Ports/0/Protocol", "\"tcp\""},
      {"", R"(,"EndpointSpec":{"Ports":[{"TargetPort":80,"PublishedPort":70000}]})",
       "/EndpointSpec/Ports/0/PublishedPort", "65535"},
      {"", R"(,"EndpointSpec":{"Mode":"dnsrr","Ports":[{"TargetPort":80}]})", "/EndpointSpec", "host"},
      {"", R"(,"Resources":{"Limits":{"MemoryBytes":512}})", "/Resources/Limits/MemoryBytes", "4M"},
      {"", R"(,"Resources":{"Limits":{"NanoCPUs":2}})", "/Resources/Limits/NanoCPUs", "One CPU"},
      {"", R"(,"Networks":["ingress"])", "", "ingress"},
      {"", R"(,"DependsOn":["web"])", "", "itself"},
      {"", R"(,"TaskTemplate":{"ContainerSpec":{"Image":"y"}})", "", "both"},
  }));
  CAPTURE(container, top);
  const auto service = parsed(container, top);
  REQUIRE_FALSE(service);
  CHECK(service.error().pointer == pointer);
  CHECK_THAT(service.error().message, Catch::Contains(hint));
}

TEST_CASE("names are those that Swarm takes") {
  for (const std::string& name :
       {std::string(), std::string("a.b"), std::string("-a"), std::string(64, 'a')}) {
    CHECK(parse_document(Kind::service, {{"Name", name}, {"ContainerSpec", {{"Image", "x"}}}})
              .error()
              .pointer == "/Name");
  }
  CHECK_THAT(parse_document(Kind::service, parsed("")->normal, "other").error().message,
             Catch::Contains("the key is"));
}

TEST_CASE("slips that can mean only one thing are mended, with a warning") {
  const auto service = parsed(
      "", R"(,"Placement":{"Constraints":["node.Zone == a","Node.Role!=manager","node.platform.arch==amd64"],
                                                   "Platforms":[{"Architecture":"x68_64","OS":"Linux"}]})");
  CHECK(dump(service->normal["TaskTemplate"]["Placement"]) ==
        R"({"Constraints":["node.labels.Zone==a","node.platform.arch==x86_64","node.role!=manager"],)"
        R"("Platforms":[{"Architecture":"x86_64","OS":"linux"}]})");
  CHECK(service->warnings.size() == 3);
  const Json observed = Json::parse(R"({"Placement":{"Constraints":["node.zone==a"]},"FromTheFuture":1})");
  CHECK(dump(normalise_observed(task_schema(), observed)) ==
        R"({"Placement":{"Constraints":["node.zone==a"]}})");
}

TEST_CASE("defaults that Swarm gets wrong are filled in") {
  const Json container = container_of(
      parsed(R"(,"Mounts":[{"Source":"d","Target":"/a"},{"Source":"/h","Target":"/b"}],"Secrets":["s"])")
          ->normal);
  CHECK(dump(container["Mounts"]) ==
        R"([{"Source":"/h","Target":"/b","Type":"bind"},{"Source":"d","Target":"/a","Type":"volume"}])");
  CHECK(dump(container["Secrets"]) ==
        R"([{"File":{"GID":"0","Mode":292,"Name":"s","UID":"0"},"SecretName":"s"}])");
}

TEST_CASE("braces that are no template become literal, once") {
  const auto service = parsed(R"(,"Env":["A=x{{y","B={{.Task.Slot}}"])");
  CHECK(container_of(service->normal)["Env"] == Json::array({R"(A=x{{"{{"}}y)", "B={{.Task.Slot}}"}));
  CHECK(parse_document(Kind::service, service->normal)->normal == service->normal);
}

TEST_CASE("a field that an older engine would drop is named") {
  const Json service =
      parsed(R"(,"Mounts":[{"Source":"d","Target":"/a","VolumeOptions":{"Subpath":"x"}}])")->normal;
  CHECK(unsupported_field(service_schema(), service, 44) == "Subpath needs Engine API 1.45");
  CHECK(unsupported_field(service_schema(), service, 45).empty());
}

TEST_CASE("only volumes on the node itself are local") {
  const auto service =
      parsed(R"(,"Mounts":[{"Source":"a","Target":"/a"},{"Target":"/anonymous"},{"Source":"/b","Target":"/b"},
      {"Source":"c","Target":"/c","VolumeOptions":{"DriverConfig":{"Options":{"type":"nfs4"}}}},
      {"Source":"d","Target":"/d","VolumeOptions":{"DriverConfig":{"Name":"rexray"}}}])");
  CHECK(local_volumes(service->normal) == std::vector<std::string>{"a"});
}

TEST_CASE("image references") {
  const std::string digest = "sha256:" + std::string(64, 'a');
  CHECK(parse_image("host:5000/team/app")->text() == "host:5000/team/app:latest");
  CHECK(parse_image("host:5000/team/app")->registry() == "host:5000");
  CHECK(parse_image("team/app:1")->registry() == "docker.io");
  CHECK(parse_image("app@" + digest)->text() == "app@" + digest);
  CHECK_FALSE(parse_image(digest)->can_move());
  for (const char* bad : {"", "App", "a:", "a b", "a/../b", "a@sha256:12", "../a"}) {
    CHECK_FALSE(parse_image(bad));
  }
}

TEST_CASE("scaling keeps the rest as it was written") {
  CHECK(dump(with_replicas(Json::parse(R"({"mode":{"replicated":{"replicas":1}},"x":"10s"})"), 3)) ==
        R"({"mode":{"replicated":{"replicas":3}},"x":"10s"})");
}

TEST_CASE("differences are by field, and by variable") {
  const auto found = differences(parsed(R"(,"Env":["A=1","B=2"])")->normal,
                                 parsed(R"(,"Env":["A=1","B=3"],"User":"u")")->normal);
  REQUIRE(found.size() == 2);
  CHECK(std::tuple(found[0].field, dump(found[0].from), dump(found[0].to)) ==
        std::tuple("ContainerSpec.Env.B", "\"2\"", "\"3\""));
  CHECK(std::tuple(found[1].field, found[1].from.is_null()) == std::tuple("ContainerSpec.User", true));
}

}  // namespace af::spec
