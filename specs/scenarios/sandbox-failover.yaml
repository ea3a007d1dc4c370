# D8.8, Appendix C: whatever a crashed manager has left of a sandbox, the next one completes it. It needs
# af-sandbox on the PATH:  afctl test --local sandbox-failover.yaml
name: sandbox-failover

matrix:
  has_requests: [false, true]
  has_notifications: [false, true]
  has_change_sets: [false, true]
  is_listed: [false, true]

setup:
  # The root's topics.
  - {topic: SBMgmtCommandsCrash, requests: true}
  - {topic: SBRequestsCrash, requests: true}
  - {topic: SBScratchCrash, durability: VOLATILE}
  - topic: SBMgmtNotificationsCrash
  - topic: SBMgmtListCrash
  - topic: SBNotificationsCrash
  - topic: SBChangeSetsCrash
  - topic: SBSnapshotsCrash
  - topic: SBRightsCrash

  - {if: {has_requests: true}, topic: SBRequestsCrashAdam, requests: true}
  - {if: {has_notifications: true}, topic: SBNotificationsCrashAdam}
  - {if: {has_change_sets: true}, topic: SBChangeSetsCrashAdam}
  - if: {is_listed: true}
    put: SBMgmtListCrash/Adam
    value: &entry {name: Adam, persisted: true, basisSandbox: Crash}

  - {start: manager, command: [af-sandbox], env: {roots: Crash}}
  - always: {process: manager}

run:
  - {put: SBMgmtCommandsCrash/first, value: {sandboxId: Adam, command: CREATE_EMPTY_SANDBOX}}

assess:
  - {expect: SBMgmtNotificationsCrash/first, value: {status: OK}}
  - {expect: SBMgmtCommandsCrash/first, absent: true}
  - {expect: internalTopics/SBRequestsCrashAdam, value: {requests: true}}
  - expect: internalTopics/SBNotificationsCrashAdam
  - expect: internalTopics/SBChangeSetsCrashAdam
  - {expect: SBMgmtListCrash/Adam, value: *entry}

teardown:
  # The manager has made some of the sandbox's topics, and the next case must start without them.
  - {request: SBMgmtCommandsCrash, value: {sandboxId: Adam, command: REMOVE_SANDBOX}}
