# Rules on the time of servers' requests. A root is a chain of tasks and a cause.
groups:
  - name: lull-requests
    rules:
      # The mean number of requests that each root holds open, and that are open in all.
      - record: root:lull_request_seconds:rate5m
        expr: rate(lull_request_seconds_total[5m])
      - record: target:lull_request_seconds:rate5m
        expr: sum without (chain, cause) (root:lull_request_seconds:rate5m)

      # This is infinite while requests are open and none is answered.
      - record: target:lull_request_latency_seconds:mean5m
        expr: target:lull_request_seconds:rate5m / ignoring (role) rate(lull_requests_total{role="server"}[5m])

      - alert: LullRequestsHeldByRoot
        # One root has most of the time, requests take twice as long as in an earlier hour,
        # and enough are open that it is not a few cold ones on an idle server.
        expr: >
          root:lull_request_seconds:rate5m / ignoring (chain, cause) group_left target:lull_request_seconds:rate5m > 0.5
          and ignoring (chain, cause)
          target:lull_request_latency_seconds:mean5m > 2 * (
            sum without (chain, cause) (rate(lull_request_seconds_total[1h] offset 30m))
            / ignoring (role) rate(lull_requests_total{role="server"}[1h] offset 30m)
          )
          and ignoring (chain, cause)
          target:lull_request_seconds:rate5m > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            Requests to {{ $labels.target }} on {{ $labels.instance }} take over twice as long as before.
            {{ $value | humanizePercentage }} of their time is {{ $labels.cause }} in {{ $labels.chain }}.
