# Prometheus rules for a job named "autobuild" that scrapes /metrics with the operator's token.
groups:
  - name: autobuild
    rules:
      - alert: AutobuildDown
        expr: up{job="autobuild"} == 0
        for: 5m
        annotations:
          summary: The API does not answer, or cannot read the store.
      - alert: AutobuildHasNoWorker
        expr: autobuild_builds{status="queued"} > 0 and on (job) autobuild_builds{status="running"} == 0
        for: 15m
        annotations:
          summary: Builds are queued and none is running. Check the workers, and for a batch that has run dry.
      - alert: AutobuildProviderProblem
        expr: autobuild_oldest_wait_seconds{reason="provider"} > 900
        annotations:
          summary: Builds have waited 15 minutes for the model's API. Check the key and the credit.
      - alert: AutobuildStepFails
        expr: autobuild_builds_waiting{reason="error"} > 0
        for: 10m
        annotations:
          summary: A build waits because autobuild itself failed. Its card gives the reason.
      - alert: AutobuildWaitUnanswered
        expr: autobuild_oldest_wait_seconds{reason!="paused"} > 12 * 3600
        annotations:
          summary: 'A build has waited 12 hours for a decision ({{ $labels.reason }}).'
      - alert: AutobuildSpendsFast
        expr: delta(autobuild_cost_usd[1h]) > 500
        annotations:
          summary: 'Team {{ $labels.team }} has spent over $500 in an hour.'
