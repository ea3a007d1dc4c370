# promtool test rules deploy/alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: a healthy cluster, through a restart and a rollout, raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="afd", instance="a"}', values: 1 0 1x70}
      - {series: 'af_engine_up{job="afd", instance="a"}', values: 1 0 1x70}
      - {series: 'af_il_quorum{job="afd", instance="a"}', values: 1 0 1x70}
      - {series: 'af_il_failed_appends_total{job="afd", instance="a"}', values: 0 1x70}
      - {series: 'af_cluster_leader{job="afd", instance="a"}', values: 1 0x70}
      - {series: 'af_cluster_leader{job="afd", instance="b"}', values: 0 0 1x70}
      - {series: 'af_cluster_members{job="afd", instance="a"}', values: 2x70}
      - {series: 'af_cluster_members_up{job="afd", instance="a"}', values: 2 1 2x70}
      - {series: 'af_services{job="afd", instance="a", state="Running"}', values: 3x70}
      - {series: 'af_services{job="afd", instance="a", state="Waiting"}', values: 1x10 0x60}
      - {series: 'af_services{job="afd", instance="a", state="Failed"}', values: 0x70}
      - {series: 'af_backup_age_seconds{job="afd", name="saver", state="Following"}', values: 30x70}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[70m])', eval_time: 70m, exp_samples: []}

  - name: every fault that lasts raises its alert, once for the cluster where it is the cluster's
    interval: 1m
    input_series:
      - {series: 'up{job="afd", instance="c"}', values: 0x70}
      - {series: 'af_engine_up{job="afd", instance="a"}', values: 0x70}
      - {series: 'af_il_quorum{job="afd", instance="a"}', values: 0x70}
      - {series: 'af_il_failed_appends_total{job="afd", instance="a"}', values: 0+1x70}
      - {series: 'af_cluster_leader{job="afd", instance="a"}', values: 0x70}
      - {series: 'af_cluster_members{job="afd", instance="a"}', values: 3x70}
      - {series: 'af_cluster_members_up{job="afd", instance="a"}', values: 2x70}
      - {series: 'af_services{job="afd", instance="a", state="RolledBack"}', values: 2x70}
      - {series: 'af_services{job="afd", instance="b", state="RolledBack"}', values: 2x70}
      - {series: 'af_services{job="afd", instance="a", state="Pending"}', values: 1x70}
      - {series: 'af_services{job="afd", instance="a", state="Orphaned"}', values: 1x70}
      - {series: 'af_backup_age_seconds{job="afd", name="silent", state="Following"}', values: 0+60x70}
      - {series: 'af_backup_age_seconds{job="afd", name="full", state="Failing"}', values: 1x70}
    alert_rule_test:
      - alertname: AfServicesFailed
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job: afd, state: RolledBack, severity: critical}
            exp_annotations: {summary: "RolledBack services: 2. afctl get gives the reasons."}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="AfdDown"}', value: 1}
          - {labels: '{alertname="AfEngineUnreachable"}', value: 1}
          - {labels: '{alertname="AfWritesFailing"}', value: 1}
          - {labels: '{alertname="AfServicesFailed"}', value: 1}
          - {labels: '{alertname="AfServicesNotRunning"}', value: 1}
          - {labels: '{alertname="AfServicesUnmanaged"}', value: 1}
          - {labels: '{alertname="AfBackupBehind"}', value: 2}
          - {labels: '{alertname="AfNoQuorum"}', value: 1}
          - {labels: '{alertname="AfNoLeader"}', value: 1}
          - {labels: '{alertname="AfMemberDown"}', value: 1}

  - name: an afd that serves topics only needs no leader
    interval: 1m
    input_series:
      - {series: 'af_cluster_leader{job="afd", instance="a"}', values: 0x10}
    alert_rule_test:
      - {alertname: AfNoLeader, eval_time: 10m, exp_alerts: []}
