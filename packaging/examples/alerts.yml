groups:
  - name: lull
    rules:
      - record: target_cause:lull_ledger_seconds:rate5m
        expr: rate(lull_ledger_seconds_total[5m])

      - alert: LullIncident
        # The second half catches one that began and ended between two scrapes.
        expr: lull_open_incidents > 0 or increase(lull_incidents_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.target }} on {{ $labels.instance }} lost throughput. Run: lull daemon incidents"

      - alert: LullHeldByLimit
        expr: rate(lull_ledger_seconds_total{cause=~"ready.quota|idle.io-limit|idle.memory", target!="machine"}[5m]) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.target }} on {{ $labels.instance }} spends {{ $value | humanizePercentage }} of its time in {{ $labels.cause }}."

      - alert: LullJobSlower
        expr: lull_job_throughput_change_ratio < -0.15
        labels: {severity: warning}
        annotations:
          summary: "Job {{ $labels.name }} on {{ $labels.instance }} changed by {{ $value | humanizePercentage }} against its baseline."

      - alert: LullJobFailed
        expr: lull_job_failed == 1
        labels: {severity: warning}
        annotations:
          summary: "Job {{ $labels.name }} on {{ $labels.instance }} failed. Run: lull daemon jobs"

      - alert: LullNotRecording
        expr: up{job="lull"} == 0 or lull_recording == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Lull on {{ $labels.instance }} is down or is not recording."

      - alert: LullCostly
        expr: rate(lull_hook_seconds_total[5m]) + rate(process_cpu_seconds_total[5m]) > 0.25
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "Lull on {{ $labels.instance }} takes {{ $value | humanizePercentage }} of a core."
