# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: two replicas raise one alert, and only while the monitor fires
    interval: 1m
    input_series:
      - series: texsim_monitor_firing{instance="a", collection="default", monitor="main"}
        values: 0 1 0
      - series: texsim_monitor_firing{instance="b", collection="default", monitor="main"}
        values: 0 1 0
    alert_rule_test:
      - eval_time: 1m
        alertname: TexsimQualityDropped
        exp_alerts:
          - exp_labels: {severity: warning, collection: default, monitor: main}
            exp_annotations: {summary: Monitor main of default is firing.}
      - {eval_time: 2m, alertname: TexsimQualityDropped, exp_alerts: []}

  - name: a monitor that stops checking is noticed
    interval: 1m
    input_series:
      - series: texsim_monitor_last_check_timestamp_seconds{collection="default", monitor="main"}
        values: 0x10
      - series: texsim_monitor_interval_seconds{collection="default", monitor="main"}
        values: 60x10
    alert_rule_test:
      - {eval_time: 5m, alertname: TexsimMonitorOverdue, exp_alerts: []}
      - eval_time: 10m
        alertname: TexsimMonitorOverdue
        exp_alerts:
          - exp_labels: {severity: warning, collection: default, monitor: main}
            exp_annotations: {summary: Monitor main of default has stopped checking.}
