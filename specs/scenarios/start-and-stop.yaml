# The integration test of D8.8, section 8.1, with its spec but a volume of its own. The paper sleeps twice for
# 5 s; this waits for the states. It needs the image, on a node with the label persistence_role=true.
name: start-and-stop

environment:
  image: af/persistence:dev
  has_docker: true     # the docker command reaches that node; else the volume stays
  is_ours: false

run:
  - put: afdesiredservices
    value:
      Name: persistence_service
      ContainerSpec:
        Image: $image
        Mounts: [{Source: scenario_start_and_stop, Target: /var/data, Type: volume, Consistency: consistent}]
        Env: [topicsListTopic=internalTopics]
      Placement:
        Constraints: [node.persistence_role==true]
        Platforms: [{Architecture: x68_64, OS: linux}]
      Mode: {Replicated: {Replicas: 1}}
  - set: {is_ours: true}
  - {expect: afactualservices/persistence_service, value: {State: Running}, within: 2m}
  - delete: afdesiredservices/persistence_service
  - {expect: afactualservices/persistence_service, absent: true, within: 2m}

teardown:
  - {if: {is_ours: true}, remove: persistence_service}
  - {if: {is_ours: true}, delete: AFBackups/persistence_service}     # its last report
  # afd removes no volume. Docker does, once the last container has let go of it.
  - if: {has_docker: true}
    do:
      - start: docker
        command: [sh, -c, "docker version && until docker volume rm --force scenario_start_and_stop; do sleep 0.2; done"]
      - {name: Remove the volume, expect: {process: docker}, value: {exitCode: 0}, within: 30s}
