# D8.8, Table 9.4: the persistence service is killed, comes back, and has missed nothing. It needs the image
# on afd's node, where `kill` reaches it; with several managers, name that node in the constraint.
name: backup-failover

environment:
  image: af/persistence:dev
  has_docker: true     # the docker command reaches that node; else the volume stays
  restore: false
  from: ""

setup:
  - {put: AFRoles/scenario_failover, value: {Role: backup}}
  - put: internalTypes/scenario/rail.proto
    value:
      proto: |
        syntax = "proto3"; package scenario;
        message Trip { string id = 1; int32 delay = 2; }
        message Track { bool up = 1; repeated string to = 2; }

run:
  - name: 1. Start the service
    deploy: &service
      Name: scenario_failover
      ContainerSpec:
        Image: $image
        Mounts: [{Source: scenario_failover, Target: /var/data}]
        Env: [restore=$restore, restoreFrom=$from]
      Placement: {Constraints: [node.role==manager]}
      RestartPolicy: {Delay: 2s}
      UpdateConfig: {Monitor: 1s}
  - {name: 2. Create a topic, topic: TestTopic1, dataType: scenario.Trip, keyField: id}
  - {name: 3. Create another, topic: TestTopic2, dataType: scenario.Track}

  - name: 4. Fill them
    loop: 1s
    do: &changes
      - pick: {key: 25, gone: 25, up: [true, false]}
      - delete: TestTopic1/t$gone
      - delete: TestTopic2/t$gone
      - {put: TestTopic1, value: {id: t$key, delay: $round}}
      - {put: TestTopic2/t$key, value: {up: $up, to: [Köln, stop-$round]}}
      - {expect: TestTopic1/t$key, value: {delay: $round}}
  - {expect: TestTopic1, capture: {before: ""}}

  - {name: 5. Kill the service, kill: scenario_failover}
  - {name: 6. Fill them again, loop: 500ms, do: *changes}
  - {expect: TestTopic1, value: {$not: {$exactly: $before}}, capture: {trips: ""}}
  - {expect: TestTopic2, capture: {tracks: ""}}
  - {name: 7. It is back, expect: {service: scenario_failover}, value: {State: Running, Restarts: 1}}
  - {name: It has changed nothing, expect: TestTopic1, value: {$exactly: $trips}}

  - {name: 8. Stop the service, remove: scenario_failover}
  - name: 9. Remove the topics
    do:
      - delete: internalTopics/TestTopic1
      - delete: internalTopics/TestTopic2
      - {expect: internalTopics/TestTopic1, absent: true}
      - {expect: internalTopics/TestTopic2, absent: true}
  - set: {restore: true, from: current}
  - {name: 10. Restore, deploy: *service}

assess:
  - {expect: TestTopic1, value: {$exactly: $trips}}
  - {expect: TestTopic2, value: {$exactly: $tracks}}

teardown:
  - remove: scenario_failover
  - delete: AFBackups/scenario_failover     # its last report
  # afd removes no volume. Docker does, once the last container has let go of it.
  - if: {has_docker: true}
    do:
      - start: docker
        command: [sh, -c, "docker version && until docker volume rm --force scenario_failover; do sleep 0.2; done"]
      - {name: Remove the volume, expect: {process: docker}, value: {exitCode: 0}, within: 30s}
