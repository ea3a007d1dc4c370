#include "input/workspace.hpp"

namespace af::test {
namespace {

TEST_CASE_METHOD(StackWorkspace, "a stack has Docker's names, labels and aliases") {
  add("s.yml",
      "version: '3.8'\nx-base: &base {image: docker.io/library/nginx:1.10}\nservices:\n  web: {<<: *base, "
      "x-note: 1}\n");
  CHECK(names() == Texts{"shop_default", "shop_web"});
  CHECK(sent("shop_default") == json(R"({"Kind": "Network", "Name": "shop_default", "Stack": "shop",
      "Labels": {"com.docker.stack.namespace": "shop"}})"));
  CHECK(web() == json(R"({"Name": "shop_web", "Stack": "shop", "Mode": {"Replicated": {}},
      "Labels": {"com.docker.stack.namespace": "shop", "com.docker.stack.image": "docker.io/library/nginx:1.10"},
      "ContainerSpec": {"Image": "docker.io/library/nginx:1.10", "Labels": {"com.docker.stack.namespace": "shop"}},
      "Networks": [{"Target": "shop_default", "Aliases": ["web"]}]})"));
  request.stack.clear();
  CHECK(error() == "s.yml:1:1: This is a stack file. Pass --stack NAME, which prefixes its names.");
}

TEST_CASE_METHOD(StackWorkspace, "a stack file may be JSON, and a spec in lower case is no stack file") {
  add("s.json",
      R"({"services": {"web": {"image": "nginx", "user": 10, "ports": [80], "labels": {"a": null}}}})");
  add("a.yaml", "{name: a, containerspec: {image: nginx}, networks: [shop_default]}");
  CHECK(names() == Texts{"a", "shop_default", "shop_web"});
  CHECK(container()["User"] == "10");
  CHECK(container()["Labels"] == json(R"({"a": "", "com.docker.stack.namespace": "shop"})"));
}

TEST_CASE_METHOD(StackWorkspace, "each key reaches its field") {
  const auto [members, pointer, value] = GENERATE(table<std::string, std::string, std::string>({
      {R"(command: 'sh -c "a  \"b\"" '''' c\ d#e # note')", "/ContainerSpec/Args",
       R"(["sh", "-c", "a  \"b\"", "", "c d#e"])"},
      {"entrypoint: [run, 1.10]", "/ContainerSpec/Command", R"(["run", "1.10"])"},
      {"environment: [A=1, B=x=y, A=2]", "/ContainerSpec/Env", R"(["A=2", "B=x=y"])"},
      {"environment: {A: no, B: 010}", "/ContainerSpec/Env", R"(["A=no", "B=010"])"},
      {"extra_hosts: ['b:::1', a=1.1.1.1]", "/ContainerSpec/Hosts", R"(["::1 b", "1.1.1.1 a"])"},
      {"extra_hosts: {b: '[::1]', a: 1.1.1.1}", "/ContainerSpec/Hosts", R"(["1.1.1.1 a", "::1 b"])"},
      {"dns: 1.1.1.1", "/ContainerSpec/DNSConfig", R"({"Nameservers": ["1.1.1.1"]})"},
      {"cap_add: [chown], cap_drop: [CAP_CHOWN, kill]", "/ContainerSpec/CapabilityDrop", R"(["CAP_KILL"])"},
      {"ulimits: {nproc: 5, nofile: {soft: 1, hard: 2}}", "/ContainerSpec/Ulimits",
       R"([{"Name": "nproc", "Soft": 5, "Hard": 5}, {"Name": "nofile", "Soft": 1, "Hard": 2}])"},
      {"healthcheck: {test: a || b, retries: 2}", "/ContainerSpec/Healthcheck",
       R"({"Test": ["CMD-SHELL", "a || b"], "Retries": 2})"},
      {"healthcheck: {disable: yes, retries: 2}", "/ContainerSpec/Healthcheck", R"({"Test": ["NONE"]})"},
      {"ports: [80, 22:22/udp]", "/EndpointSpec/Ports",
       R"([{"TargetPort": 80}, {"TargetPort": 22, "PublishedPort": 22, "Protocol": "udp"}])"},
      {"ports: [90-91:80-81]", "/EndpointSpec/Ports/1", R"({"TargetPort": 81, "PublishedPort": 91})"},
      {"ports: [90-91:80]", "/EndpointSpec/Ports/1", R"({"TargetPort": 80, "PublishedPort": 91})"},
      {"ports: [{target: 1, published: '2', mode: host}]", "/EndpointSpec/Ports/0",
       R"({"TargetPort": 1, "PublishedPort": 2, "PublishMode": "host"})"},
      {"volumes: [/data]", "/ContainerSpec/Mounts/0", R"({"Type": "volume", "Target": "/data"})"},
      {"volumes: ['~/a:/b:ro,rslave']", "/ContainerSpec/Mounts/0",
       R"({"Type": "bind", "Source": "/home/me/a", "Target": "/b", "ReadOnly": true, "BindOptions": {"Propagation": "rslave"}})"},
      {R"(volumes: ['C:\a:D:\b'])", "/ContainerSpec/Mounts/0",
       R"({"Type": "bind", "Source": "C:\\a", "Target": "D:\\b"})"},
      {"volumes: [{type: tmpfs, target: /t, tmpfs: {size: 1M, mode: 01777}}]",
       "/ContainerSpec/Mounts/0/TmpfsOptions", R"({"SizeBytes": "1M", "Mode": 1023})"},
      {"restart: 'on-failure:3'", "/RestartPolicy", R"({"Condition": "on-failure", "MaxAttempts": 3})"},
      {"deploy: {mode: global}", "/Mode", R"({"Global": {}})"},
      {"deploy: {mode: global-job}", "/Mode", R"({"GlobalJob": {}})"},
      {"deploy: {replicas: 0}", "/Mode", R"({"Replicated": {"Replicas": 0}})"},
      {"deploy: {mode: replicated-job, replicas: 3}", "/Mode",
       R"({"ReplicatedJob": {"MaxConcurrent": 3, "TotalCompletions": 3}})"},
      {"deploy: {update_config: {delay: 5s}}", "/UpdateConfig", R"({"Delay": "5s"})"},
      {"deploy: {rollback_config: {failure_action: rollback}}", "/RollbackConfig",
       R"({"FailureAction": "pause"})"},
      {"deploy: {resources: {limits: {cpus: 0.29, memory: 1g}}}", "/Resources/Limits",
       R"({"NanoCPUs": 290000000, "MemoryBytes": "1g"})"},
      {"deploy: {placement: {preferences: [{spread: node.labels.az}]}}", "/Placement/Preferences",
       R"([{"Spread": {"SpreadDescriptor": "node.labels.az"}}])"},
      {"x-af: {Movable: yes, Adopt: true, ProgressDeadline: 1m}", "/Movable", "true"},
      {"x-af: {Test: {Args: check --all, Env: [A=1], Timeout: 9s}}", "/Test",
       R"({"Args": ["check", "--all"], "Env": {"A": "1"}, "Timeout": "9s"})"},
  }));
  request.environment = {{"HOME", "/home/me"}};
  add_web(members);
  CHECK(web().at(Json::json_pointer(pointer)) == json(value));
}

TEST_CASE_METHOD(StackWorkspace, "only networks of the stack that are in use are declared") {
  add_web("networks: {back: {aliases: [www]}, own: , outer: , node: }", R"(
networks:
  back: {attachable: true, ipam: {config: [{subnet: 10.1.0.0/24}]}}
  own: {name: mine}
  outer: {external: true}
  node: {external: {name: host}}
  unused:
)");
  CHECK(names() == Texts{"shop_back", "mine", "shop_web"});
  CHECK(sent("shop_back")["IPAM"] == json(R"({"Config": [{"Subnet": "10.1.0.0/24"}]})"));
  CHECK(web()["Networks"] == json(R"([{"Target": "shop_back", "Aliases": ["www", "web"]},
      {"Target": "mine", "Aliases": ["web"]}, {"Target": "outer", "Aliases": ["web"]}, {"Target": "host"}])"));
}

TEST_CASE_METHOD(StackWorkspace, "volumes get their declaration, and paths start at the file") {
  add_web("volumes: ['v:/a:nocopy', 'outer:/b', './x/../y/:/c']",
          "volumes: {v: {driver: nfs}, outer: {external: true}}");
  const Json mounts = container()["Mounts"];
  CHECK(mounts[0] == json(R"({"Type": "volume", "Source": "shop_v", "Target": "/a", "VolumeOptions":
      {"NoCopy": true, "DriverConfig": {"Name": "nfs"}, "Labels": {"com.docker.stack.namespace": "shop"}}})"));
  CHECK(mounts[1] == json(R"({"Type": "volume", "Source": "outer", "Target": "/b"})"));
  CHECK(mounts[2]["Source"] == (dir.path() / "y").string());
}

TEST_CASE_METHOD(StackWorkspace,
                 "configs and secrets carry their files' bytes, unless contents are left out") {
  add_web("secrets: [key, {source: outer, target: o, uid: 7, mode: 0400}], configs: [conf]",
          "secrets: {key: {file: key.bin}, outer: {external: true}}\nconfigs: {conf: {file: c, name: v2}}");
  request.with_contents = false;
  CHECK(names() == Texts{"shop_default", "shop_web"});
  CHECK(container()["Secrets"] == json(R"([{"SecretName": "shop_key", "File": {"Name": "key"}},
      {"SecretName": "outer", "File": {"Name": "o", "UID": "7", "Mode": 256}}])"));
  CHECK(container()["Configs"] == json(R"([{"ConfigName": "v2", "File": {"Name": "conf"}}])"));

  request.with_contents = true;
  dir.write("c", "text");
  CHECK(error() == R"(s.yml:6:17: /secrets/key/file: Cannot read "key.bin": No such file or directory.)");
  dir.write("key.bin", "\xFF\r\n");
  CHECK(names() == Texts{"shop_default", "v2", "shop_key", "shop_web"});
  CHECK(sent("shop_key") == json(R"({"Kind": "Secret", "Name": "shop_key", "Stack": "shop", "Data": "/w0K",
      "Labels": {"com.docker.stack.namespace": "shop"}})"));
}

TEST_CASE_METHOD(StackWorkspace, "depends_on becomes DependsOn") {
  add("s.yml", R"(services:
  db: {image: a}
  migrate: {image: a, deploy: {mode: replicated-job}, depends_on: [db, gone]}
  web:
    image: a
    depends_on:
      migrate: {condition: service_completed_successfully}
      db: {condition: service_completed_successfully}
)");
  CHECK(sent("shop_migrate")["DependsOn"] == Texts{"shop_db"});
  CHECK(web()["DependsOn"] == Texts{"shop_migrate", "shop_db"});
  const Texts warnings = load().warnings;
  REQUIRE(warnings.size() == 2);
  CHECK(warnings[0] ==
        R"(s.yml:3:72: /services/migrate/depends_on/1: The stack has no service "gone" to wait for.)");
  CHECK_THAT(warnings[1],
             Catch::StartsWith(R"(s.yml:8:12: /services/web/depends_on/db/condition: "db" is no job)"));
}

TEST_CASE_METHOD(StackWorkspace, "what has no effect, or not the likely one, is named") {
  const auto [members, message] = GENERATE(table<std::string, std::string>({
      {"container_name: a",
       "4:5: /services/web/container_name: Swarm cannot honour container_name; it is left out."},
      {"ports: ['127.0.0.1:80:80']",
       R"(4:13: /services/web/ports/0: Swarm cannot honour the address "127.0.0.1")"},
      {"volumes: ['/a:/b:z']", R"(4:15: /services/web/volumes/0: Swarm cannot honour the option "z")"},
      {"restart: no", "4:5: /services/web/restart: As in Docker, this has no effect."},
      {"command: a\xC2\xA0-b", "4:5: /services/web/command: The command holds a no-break space"},
      {"secrets: [{source: s, mode: 440}]", "4:27: /services/web/secrets/0/mode: The mode 440 is decimal."},
      {"deploy: {placement: {constraints: [node.a==1]}}",
       "4:40: /services/web/deploy/placement/constraints/0: The constraint"},
  }));
  add_web(members, "secrets: {s: {external: true}}");
  const Texts warnings = load().warnings;
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], Catch::StartsWith("s.yml:" + message));
}

TEST_CASE_METHOD(StackWorkspace, "a fault points into the stack file") {
  const auto [members, message] = GENERATE(table<std::string, std::string>({
      {"enviroment: []",
       R"(4:5: /services/web/enviroment: Unknown key "enviroment". Did you mean "environment"?)"},
      {"replicas: 2",
       R"(4:5: /services/web/replicas: Unknown key "replicas". It belongs at deploy.replicas.)"},
      {"extends: a", "4:5: /services/web/extends: extends is not supported."},
      {"deploy: {replicas: two}", "4:14: /services/web/deploy/replicas: Expected a whole number"},
      {"deploy: {mode: global, replicas: 1}", "4:28: /services/web/deploy/replicas: A global service"},
      {"deploy: {mode: globl}", "4:14: /services/web/deploy/mode: Expected one of"},
      {"stop_grace_period: 30", "4:5: /services/web/stop_grace_period: A number counts nanoseconds"},
      {"ports: [80:70000]", R"(4:13: /services/web/ports/0: "80:70000" is no port)"},
      {"ports: [1-2:1-3]", "4:13: /services/web/ports/0: The two ranges"},
      {"ports: [1-65535, 1-65535]", "4:22: /services/web/ports/1: The file has more than 100000 ports."},
      {"volumes: ['data:/a']",
       R"(4:15: /services/web/volumes/0: "data" is not declared under the top-level key volumes.)"},
      {"volumes: ['/a:b']", "4:15: /services/web/volumes/0: A mount's Target must be an absolute path."},
      {"networks: [back]", R"(4:16: /services/web/networks/0: "back" is not declared)"},
      {"command: a 'b", "4:5: /services/web/command: A quote in the command is never closed."},
      {"environment: [{A: hunter2}]",
       "4:19: /services/web/environment/0: Expected a text or a number, but found a map."},
      {"x-af: {Moveable: true}",
       R"(4:12: /services/web/x-af/Moveable: Unknown key "Moveable". Did you mean "Movable"?)"},
  }));
  add_web(members);
  CHECK_THAT(error(), Catch::StartsWith("s.yml:" + message));
}

TEST_CASE_METHOD(StackWorkspace, "a later file is laid over an earlier one") {
  add_web(R"(command: a b, user: me, environment: [A=1, B=1], dns: [1.1.1.1], ports: [53:53, 53:53/udp],
             volumes: ['/a:/a', '/b:/b'], logging: {driver: syslog, options: {a: b}},
             networks: {n: {aliases: [x]}}, deploy: {replicas: 3, placement: {max_replicas_per_node: 1}})",
          "networks: {n: {attachable: true}}");
  add("prod/more.yml", R"(
services:
  web: {command: c, user: '', environment: [A, B=2], dns: 2.2.2.2, ports: [53:54/tcp], volumes: ['./c:/a'],
        logging: {driver: local}, networks: {n: {aliases: [y]}}, deploy: {replicas: 0}}
  db: {image: a, networks: [n]}
networks: {n: {internal: true}}
)");
  CHECK(names() == Texts{"shop_n", "shop_web", "shop_db"});
  CHECK_FALSE(sent("shop_n").contains("Attachable"));
  const Json service = web();
  const Json& merged = service["ContainerSpec"];
  CHECK(merged["Args"] == Texts{"c"});
  CHECK(merged["User"] == "me");
  CHECK(merged["Env"] == Texts{"A=1", "B=2"});
  CHECK(merged["DNSConfig"]["Nameservers"] == Texts{"1.1.1.1", "2.2.2.2"});
  CHECK(merged["Mounts"].size() == 2);
  CHECK(merged["Mounts"][0]["Source"] == (dir.path() / "c").string());
  CHECK(service["EndpointSpec"]["Ports"] ==
        json(R"([{"PublishedPort": 53, "TargetPort": 54, "Protocol": "tcp"},
      {"PublishedPort": 53, "TargetPort": 53, "Protocol": "udp"}])"));
  CHECK(service["LogDriver"] == json(R"({"Name": "local"})"));
  CHECK(service["Networks"][0]["Aliases"] == Texts{"y", "web"});
  CHECK(service["Mode"]["Replicated"]["Replicas"] == 0);
  CHECK(service["Placement"]["MaxReplicas"] == 1);

  add("bad.yml", "services:\n  web: {deploy: {replicas: -1}}");
  CHECK(error() == "bad.yml:2:18: /services/web/deploy/replicas: Must be at least 0.");
}

}  // namespace
}  // namespace af::test
