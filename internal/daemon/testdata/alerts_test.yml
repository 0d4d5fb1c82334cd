rule_files: [../../../packaging/examples/alerts.yml]
evaluation_interval: 1m

tests:
  - name: each alert fires on the troubled host, and none on the calm one
    interval: 1m
    input_series:
      - {series: 'lull_open_incidents{instance="bad",target="db"}', values: 1x40}
      - {series: 'lull_incidents_total{instance="bad",target="brief"}', values: 0x37 1x3}
      - {series: 'lull_ledger_seconds_total{instance="bad",target="db",cause="idle.io-limit"}', values: 0+30x40}
      - {series: 'lull_job_throughput_change_ratio{instance="bad",name="disk"}', values: -0.4+0x40}
      - {series: 'lull_job_failed{instance="bad",name="tree"}', values: 1x40}
      - {series: 'lull_recording{instance="bad"}', values: 0x40}
      - {series: 'lull_hook_seconds_total{instance="bad"}', values: 0+10x40}
      - {series: 'process_cpu_seconds_total{instance="bad"}', values: 0+10x40}

      - {series: 'lull_open_incidents{instance="calm",target="db"}', values: 0x40}
      - {series: 'lull_incidents_total{instance="calm",target="db"}', values: 3x40}
      - {series: 'lull_ledger_seconds_total{instance="calm",target="db",cause="idle.sleep"}', values: 0+59x40}
      - {series: 'lull_job_throughput_change_ratio{instance="calm",name="disk"}', values: -0.02+0x40}
      - {series: 'lull_job_failed{instance="calm",name="tree"}', values: 0x40}
      - {series: 'lull_recording{instance="calm"}', values: 1x40}
      - {series: 'lull_hook_seconds_total{instance="calm"}', values: 0+0.1x40}
      - {series: 'process_cpu_seconds_total{instance="calm"}', values: 0+0.1x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="LullIncident",instance="bad"}', value: 2}
          - {labels: '{alertname="LullHeldByLimit",instance="bad"}', value: 1}
          - {labels: '{alertname="LullJobSlower",instance="bad"}', value: 1}
          - {labels: '{alertname="LullJobFailed",instance="bad"}', value: 1}
          - {labels: '{alertname="LullNotRecording",instance="bad"}', value: 1}
          - {labels: '{alertname="LullCostly",instance="bad"}', value: 1}
