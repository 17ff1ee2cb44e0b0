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

  - name: one replica down is no outage, and all of them is
    interval: 1m
    input_series:
      - series: texsim_store_up{instance="a"}
        values: 1 stale
      - series: texsim_store_up{instance="b"}
        values: 1x4 stale _x3 1
    alert_rule_test:
      - {eval_time: 4m, alertname: TexsimDown, exp_alerts: []}
      - eval_time: 7m
        alertname: TexsimDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No texsim server is up.}
      - {eval_time: 9m, alertname: TexsimDown, exp_alerts: []}

  - name: a first batch of failures alerts
    interval: 1m
    input_series:
      - series: texsim_ingested_items_total{outcome="failed"}
        values: 0 0 50x5
      - series: texsim_ingested_items_total{outcome="created"}
        values: 0 0 100x5
    alert_rule_test:
      - {eval_time: 1m, alertname: TexsimIngestFailing, exp_alerts: []}
      - eval_time: 3m
        alertname: TexsimIngestFailing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Over 10% of ingested items are refused.}

  - name: empty results alert, unless there are too few searches to tell
    interval: 1m
    input_series:
      - {series: 'texsim_searches_total{collection="busy"}', values: 0+100x15}
      - {series: 'texsim_empty_searches_total{collection="busy"}', values: 0+80x15}
      - {series: 'texsim_searches_total{collection="quiet"}', values: 0+1x15}
      - {series: 'texsim_empty_searches_total{collection="quiet"}', values: 0+1x15}
    alert_rule_test:
      - eval_time: 15m
        alertname: TexsimEmptyResults
        exp_alerts:
          - exp_labels: {severity: warning, collection: busy}
            exp_annotations: {summary: Most searches of busy find nothing.}
