# Example rules. Every replica reports the same stored state, so those rules take the maximum.
groups:
  - name: texsim
    rules:
      # Every server reports this series, even with its store down, whatever its job is named.
      - alert: TexsimDown
        expr: absent(texsim_store_up)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No texsim server is up.

      - alert: TexsimQualityDropped
        expr: max by (collection, monitor) (texsim_monitor_firing) == 1
        labels: {severity: warning}
        annotations:
          summary: Monitor {{ $labels.monitor }} of {{ $labels.collection }} is firing.

      - alert: TexsimMonitorOverdue
        expr: |
          time() - max by (collection, monitor) (texsim_monitor_last_check_timestamp_seconds)
            > 2 * max by (collection, monitor) (texsim_monitor_interval_seconds) + 300
        labels: {severity: warning}
        annotations:
          summary: Monitor {{ $labels.monitor }} of {{ $labels.collection }} has stopped checking.

      - alert: TexsimWebhookFailing
        expr: max(texsim_monitor_undelivered_alerts) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The webhook is not accepting alerts.

      - alert: TexsimStoreDown
        expr: texsim_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read its store."

      - alert: TexsimErrors
        expr: |
          sum(rate(texsim_calls_total{code=~"INTERNAL|UNAVAILABLE|RESOURCE_EXHAUSTED"}[5m]))
            / sum(rate(texsim_calls_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of calls fail through no fault of the caller.

      - alert: TexsimSlowSearches
        expr: |
          histogram_quantile(0.99,
            sum by (le) (rate(texsim_call_duration_seconds_bucket{method="Search"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One search in a hundred takes over a second.

      - alert: TexsimEmptyResults
        expr: |
          sum by (collection) (increase(texsim_empty_searches_total[15m]))
            / (sum by (collection) (increase(texsim_searches_total[15m])) >= 200) > 0.5
        labels: {severity: warning}
        annotations:
          summary: Most searches of {{ $labels.collection }} find nothing.

      - alert: TexsimIngestFailing
        expr: |
          sum(rate(texsim_ingested_items_total{outcome="failed"}[15m]))
            / sum(rate(texsim_ingested_items_total[15m])) > 0.1
        labels: {severity: warning}
        annotations:
          summary: Over 10% of ingested items are refused.
