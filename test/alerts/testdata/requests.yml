rule_files: [../../../packaging/examples/request-alerts.yml]
evaluation_interval: 1m

tests:
  # Each target answers 100 requests a second in 10 ms for 100 minutes, and then changes.
  - interval: 1m
    input_series:
      # The database's commits add 40 ms to each request.
      - {series: 'lull_requests_total{instance="node1",target="web",role="server"}', values: 0+6000x120}
      - {series: 'lull_requests_total{instance="node1",target="web",role="client"}', values: 0+9000x120}
      - {series: 'lull_request_seconds_total{instance="node1",target="web",chain="web",cause="cpu.user"}', values: 0+60x120}
      - {series: 'lull_request_seconds_total{instance="node1",target="web",chain="web -> db",cause="idle.sync"}', values: 0x100 240+240x19}

      # Eight requests wait for a lock, and none is answered.
      - {series: 'lull_requests_total{instance="node1",target="stuck",role="server"}', values: 0+6000x100 600000x19}
      - {series: 'lull_request_seconds_total{instance="node1",target="stuck",chain="db",cause="cpu.user"}', values: 0+60x100 6000x19}
      - {series: 'lull_request_seconds_total{instance="node1",target="stuck",chain="db -> db",cause="idle.lock"}', values: 0x100 480+480x19}

      # Four times the load, at the same latency.
      - {series: 'lull_requests_total{instance="node1",target="busier",role="server"}', values: 0+6000x100 624000+24000x19}
      - {series: 'lull_request_seconds_total{instance="node1",target="busier",chain="web",cause="cpu.user"}', values: 0+60x100 6240+240x19}

      # One request a second, which finds the caches cold.
      - {series: 'lull_requests_total{instance="node1",target="quieter",role="server"}', values: 0+6000x100 600060+60x19}
      - {series: 'lull_request_seconds_total{instance="node1",target="quieter",chain="web",cause="cpu.user"}', values: 0+60x100 6003+3x19}

    alert_rule_test:
      - {eval_time: 100m, alertname: LullRequestsHeldByRoot}
      - eval_time: 115m
        alertname: LullRequestsHeldByRoot
        exp_alerts:
          - exp_labels: {severity: warning, instance: node1, target: web, chain: web -> db, cause: idle.sync}
            exp_annotations:
              summary: Requests to web on node1 take over twice as long as before. 80% of their time is idle.sync in web -> db.
          - exp_labels: {severity: warning, instance: node1, target: stuck, chain: db -> db, cause: idle.lock}
            exp_annotations:
              summary: Requests to stuck on node1 take over twice as long as before. 100% of their time is idle.lock in db -> db.
