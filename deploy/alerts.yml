# Prometheus alert rules for afd, which they expect under the job name `afd`.
groups:
  - name: afd
    rules:
      - alert: AfdDown
        expr: up{job="afd"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "afd at {{ $labels.instance }} does not answer. Services keep running."
      - alert: AfEngineUnreachable
        expr: af_engine_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "afd at {{ $labels.instance }} cannot read its Docker engine. afctl get gives the reason."
      - alert: AfWritesFailing
        expr: increase(af_il_failed_appends_total[5m]) > 0
        for: 6m
        labels: {severity: critical}
        annotations:
          summary: "afd at {{ $labels.instance }} cannot store writes. Look for a full disk, or etcd's quota."

  # Each node of a cluster reports all services, so these take the greatest.
  - name: af-services
    rules:
      - alert: AfServicesFailed
        expr: max by (job, state) (af_services{state=~"Failed|RolledBack"}) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.state }} services: {{ $value }}. afctl get gives the reasons."
      - alert: AfServicesNotRunning
        expr: max by (job, state) (af_services{state=~"Degraded|Pending|Waiting"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.state }} services: {{ $value }}. afctl get gives the reasons."
      - alert: AfServicesUnmanaged
        expr: max by (job, state) (af_services{state=~"Paused|Orphaned"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.state }} services: {{ $value }}. Resume, adopt or prune them."
      - alert: AfBackupBehind
        expr: max by (job, name) (af_backup_age_seconds > 300 or af_backup_age_seconds{state="Failing"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} does not back up. afctl backup says why."

  - name: af-cluster
    rules:
      - alert: AfNoQuorum
        expr: af_il_quorum == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "afd at {{ $labels.instance }} cannot reach a majority of etcd."
      - alert: AfNoLeader
        expr: max by (job) (af_cluster_leader) == 0 and on (job) count by (job) (af_engine_up)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No afd leads, so the swarm does not follow its specs."
      - alert: AfMemberDown
        expr: max by (job) (af_cluster_members - af_cluster_members_up) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Members that are down: {{ $value }}. afctl cluster names them."
