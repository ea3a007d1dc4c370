# D8.8, Table 9.6: three clients change a sandbox at once, and it is accepted and removed. It needs the image
# on a manager node. The service has a root of its own, Trial, so real sandboxes are left alone.
name: sandbox

environment:
  image: af/sandbox:dev
  kept: 0      # the change sets that the clients know to be there

setup:
  # The manager would make the root's topics. Made here, they go with the teardown.
  - {topic: SBMgmtCommandsTrial, requests: true}
  - {topic: SBRequestsTrial, requests: true}
  - {topic: SBScratchTrial, durability: VOLATILE}
  - topic: SBMgmtNotificationsTrial
  - topic: SBMgmtListTrial
  - topic: SBNotificationsTrial
  - topic: SBChangeSetsTrial
  - topic: SBSnapshotsTrial
  - topic: SBRightsTrial

run:
  - name: 1. Start the manager
    deploy:
      Name: scenario_sandboxes
      ContainerSpec: {Image: $image, Env: [roots=Trial]}
      Topics: {Read: [SB*], Write: [SB*], Manage: [SB*]}
      Placement: {Constraints: [node.role==manager]}

  - name: 2. Create a sandbox
    request: SBMgmtCommandsTrial
    value: {sandboxId: Paul, command: CREATE_EMPTY_SANDBOX}
  - expect: internalTopics/SBRequestsTrialPaul
  - expect: internalTopics/SBNotificationsTrialPaul
  - expect: internalTopics/SBChangeSetsTrialPaul

  # 3. Each client knows only its own last reply, so some requests come too late.
  - fork: 3
    name: client
    do:
      - set: {seen: 0}
      - loop: 30
        do:
          - pick: {wish: [change, change, change, undo], trip: 10}
          - if: {wish: change}
            request: SBRequestsTrialPaul
            value:
              nextChangeSetId: $seen
              cs: {sender: $actor-$round, commands: [{objectRef: /trips/$trip, attributeId: delay, value: $round}]}
            refused: {$oneOf: [true, false]}
            reply: {status: {$oneOf: [OK, CONFLICT]}, nextChangeSetId: {$min: $seen}}
            capture: {status: /status, seen: /nextChangeSetId}
            else:
              - request: SBRequestsTrialPaul
                value: {nextChangeSetId: $seen, undo: 1}
                refused: {$oneOf: [true, false]}
                capture: {status: /status, seen: /nextChangeSetId}
          - {if: {status: OK, wish: change}, add: {kept: 1}}
          - {if: {status: OK, wish: undo}, add: {kept: -1}}
  - {expect: SBChangeSetsTrialPaul, value: {$count: $kept}}

  - name: One change that no undo follows
    request: SBRequestsTrialPaul
    value: {nextChangeSetId: 0, cs: {commands: [&last {objectRef: /plan, attributeId: state, value: final}]}}
  - {name: 4. Accept it, request: SBMgmtCommandsTrial, value: {sandboxId: Paul, command: ACCEPT_SANDBOX}}
  - expect: SBChangeSetsTrial
    value: {$count: 1, $each: {accepted: Paul, commands: {$contains: *last}}}
  - {expect: SBChangeSetsTrialPaul, absent: true}

  - &remove {name: 5. Remove it, request: SBMgmtCommandsTrial, value: {sandboxId: Paul, command: REMOVE_SANDBOX}}

assess:
  - {expect: SBMgmtListTrial, absent: true}
  - {expect: internalTopics, value: {$where: {name: {$like: SB*TrialPaul}}, $count: 0}}

teardown:
  - *remove     # after a failure, the sandbox is still there
