# D8.8, Table 9.2: topics that were removed come back from the backup. It needs the image on a manager. The
# service has a name and a volume of its own, so a real backup is left alone.
name: backup

environment:
  image: af/persistence:dev
  has_docker: true     # the docker command reaches that node; else the volume stays
  restore: false
  from: ""

setup:
  - {put: AFRoles/scenario_backup, value: {Role: backup}}
  - put: internalTypes/scenario/rail.proto
    value:
      proto: |
        syntax = "proto3"; package scenario;
        message Trip { string id = 1; int32 delay = 2; }
        message Track { bool up = 1; repeated string to = 2; }

run:
  - name: 1. Start the service
    deploy: &service
      Name: scenario_backup
      ContainerSpec:
        Image: $image
        Mounts: [{Source: scenario_backup, Target: /var/data}]
        Env: [restore=$restore, restoreFrom=$from]
      Placement: {Constraints: [node.role==manager]}
  - {name: 2. Create a topic, topic: TestTopic1, dataType: scenario.Trip, keyField: id}
  - {name: 3. Create another, topic: TestTopic2, dataType: scenario.Track}

  - name: 4. Fill them
    loop: 1s
    do:
      - pick: {key: 25, gone: 25, up: [true, false]}
      - delete: TestTopic1/t$gone
      - delete: TestTopic2/t$gone
      - {put: TestTopic1, value: {id: t$key, delay: $round}}
      - {put: TestTopic2/t$key, value: {up: $up, to: [Köln, stop-$round]}}
      - {expect: TestTopic1/t$key, value: {delay: $round}}
  - {expect: TestTopic1, capture: {trips: ""}}
  - {expect: TestTopic2, capture: {tracks: ""}}

  - {name: 5. Stop the service, remove: scenario_backup}
  - name: 6. Remove the topics
    do:
      - delete: internalTopics/TestTopic1
      - delete: internalTopics/TestTopic2
      - {expect: internalTopics/TestTopic1, absent: true}
      - {expect: internalTopics/TestTopic2, absent: true}
  - set: {restore: true, from: current}
  - {name: 7. Restore, deploy: *service}

assess:
  - {expect: TestTopic1, value: {$exactly: $trips}}
  - {expect: TestTopic2, value: {$exactly: $tracks}}

teardown:
  - remove: scenario_backup
  - delete: AFBackups/scenario_backup     # its last report
  # afd removes no volume. Docker does, once the last container has let go of it.
  - if: {has_docker: true}
    do:
      - start: docker
        command: [sh, -c, "docker version && until docker volume rm --force scenario_backup; do sleep 0.2; done"]
      - {name: Remove the volume, expect: {process: docker}, value: {exitCode: 0}, within: 30s}
