#pragma once

#include <fmt/format.h>

#include <map>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "wire/frames.hpp"

namespace af::fuzz {

inline std::string seed_frames(const std::vector<Transaction>& transactions) {
  std::string out;
  wire::Request request;
  const auto add = [&] {
    request.set_id(request.id() + 1);
    wire::append_frame(request, out);
  };
  wire::encode(WatchRequest{{"*", "J"}}, *request.mutable_watch());
  add();
  for (const Transaction& transaction : transactions) {
    request.clear_call();
    wire::encode(transaction, *request.mutable_commit());
    request.mutable_commit()->set_slot(1);
    request.mutable_commit()->set_first_sent(1);
    add();
  }
  request.mutable_get()->set_topic("J");
  request.mutable_get()->set_key("a");
  add();
  request.mutable_list()->set_topic("internalTopics");
  add();
  request.set_cancel(true);
  add();
  return out;
}

inline std::string seed_request(const std::string& line, const std::string& body = "") {
  return fmt::format("{} HTTP/1.1\r\nContent-Length: {}\r\n\r\n{}", line, body.size(), body);
}

/// Valid inputs for each target, from which a fuzzer starts.
inline std::map<std::string, std::vector<std::string>> seeds() {
  const std::string service =
      R"({"Name":"web","Stack":"shop","Topics":{"Read":["T*"]},"ContainerSpec":{"Image":"x:1",)"
      R"("Env":["A={{.Node.ID}}"],"Configs":["shop_c"],"Mounts":[{"Source":"shop_d","Target":"/d"}]},)"
      R"("Placement":{"Constraints":["node.a==b"]},"UpdateConfig":{"Monitor":"1s"}})";
  const std::string config = R"({"Kind":"Config","Name":"shop_c","Stack":"shop","Text":"x"})";
  const std::string typed = R"({"id":"a","n":-1,"more":[{"e":["A"]}],"m":{"k":1.5},"d":"1s","b":"AA=="})";
  const std::string type =
      dump({{"proto", R"(syntax="proto2"; message T { required string id = 1; optional sint64 n = 2; })"}});
  const std::string apply =
      seed_request("POST /_/apply?stack=shop&prune", "[" + service + "," + config + "]");
  return {
      {"frames",
       {seed_frames({Transaction{}.put("T", "", typed), Transaction{}.put("internalTypes", "t", type)}),
        seed_frames({{.operations =
                          {{.topic = "T", .value = "\n\1a\x10\1\x1a\3\x2a\1\1\x32\2\x08\1", .type = "T"}}}}),
        seed_frames({Transaction{}.require("J", "a", 3).put("R", "a", "1").refuse("R", "a", "2")}),
        seed_frames({Transaction{.idempotency = {"k"}}
                         .put("AFConfigs", "", config)
                         .put("AFDesiredStates", "", service)})}},
      {"routes",
       {apply + seed_request("POST /_/services/web/scale?replicas=2") +
            seed_request("POST /_/services/web/rollback") + seed_request("GET /_/services/web/history") +
            seed_request("POST /_/delete?wait=gone&timeout=1s", R"({"stack":"shop"})"),
        seed_request("POST /_/plan", service) + apply +
            seed_request("POST /_/actions", R"({"web":{"Action":"restart"}})"),
        seed_request("POST /T/values", typed) + seed_request("GET /T/values?limit=1&prefix=%61") +
            seed_request("GET /T/events?since=7-1"),
        seed_request(
            "POST /_/txn",
            R"({"conditions":[{"topic":"J","key":"a","exists":true}],"operations":[{"op":"put","topic":"R","key":"a","value":1}]})"),
        seed_request("POST /_/tokens", R"({"Name":"a","Stacks":["b"],"Expires":"1d"})") +
            seed_request("GET /_/tokens") + seed_request("DELETE /_/tokens/a"),
        std::string("PUT /J/values/a HTTP/1.1\r\nIf-Match: *\r\nIdempotency-Key: k\r\nTransfer-Encoding: "
                    "chunked\r\n\r\n1\r\n2\r\n0\r\n\r\n"),
        seed_request("PUT /internalTypes/values/t", type) +
            seed_request("GET /AFCurrentStates/values/web?wait=stable&revision=1")}},
      {"specs",
       {service, config, R"({"Kind":"Network","Name":"n","IPAM":{"Config":[{"Subnet":"10.0.0.0/24"}]}})"}},
      {"stack_files",
       {std::string(
            "x-a: &a {image: '${SET:-x}:1'}\nservices:\n  web:\n    <<: *a\n    ports: ['80-81:80-81/udp']\n"
            "    volumes: ['d:/d:ro']\n    deploy: {replicas: $N}\nvolumes: {d: }\n") +
        '\0' + "N=\"2\"\n"}},
  };
}

}  // namespace af::fuzz
