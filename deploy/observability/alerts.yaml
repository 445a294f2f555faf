# Prometheus alert rules. The thresholds are starting points; set the one for spend in your own currency.
groups:
  - name: greenroom
    rules:
      - alert: GreenroomJobsWaiting
        expr: max by (service) (greenroom_jobs_waiting) > 100
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Jobs are waiting for the {{ $labels.service }}. Add replicas, or check the organisations' caps."
      - alert: GreenroomConsumerLag
        expr: max by (group) (greenroom_consumer_lag) > 1000
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.group }} is {{ $value }} records behind."
      - alert: GreenroomDependencyUnreachable
        expr: min by (dependency) (greenroom_dependency_reachable) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "A replica cannot reach {{ $labels.dependency }}."
      - alert: GreenroomServiceDown
        expr: >-
          absent(target_info{service_name="greenroom-gateway"})
          or absent(target_info{service_name="greenroom-catalog"})
          or absent(target_info{service_name="greenroom-orchestrator"})
          or absent(target_info{service_name="greenroom-executor"})
          or absent(target_info{service_name="greenroom-judge"})
          or absent(target_info{service_name="greenroom-forecaster"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "No {{ $labels.service_name }} is reporting."
      - alert: GreenroomDeadLetters
        expr: sum by (topic) (increase(greenroom_dead_letters_total[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "Records on {{ $labels.topic }} were set aside. See greenroom admin dead-letters."
      - alert: GreenroomRunsStalled
        expr: sum(increase(greenroom_runs_total{ending="stalled"}[1h])) > 0
        labels:
          severity: warning
        annotations:
          summary: "A run was ended because it made no progress."
      - alert: GreenroomJobsFailing
        expr: sum by (cause) (increase(greenroom_job_failures_total[15m])) > 10
        labels:
          severity: warning
        annotations:
          summary: "Attempts at jobs are failing ({{ $labels.cause }})."
      - alert: GreenroomCasesInError
        expr: >-
          sum(increase(greenroom_cases_total{outcome="error"}[15m]))
          / (sum(increase(greenroom_cases_total[15m])) > 50) > 0.2
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "More than a fifth of cases end as errors."
      - alert: GreenroomRequestsFailing
        expr: >-
          sum(rate(http_server_request_duration_seconds_count{http_route=~"/v1/.*",http_response_status_code=~"5.."}[5m]))
          / sum(rate(http_server_request_duration_seconds_count{http_route=~"/v1/.*"}[5m])) > 0.05
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "More than 5% of API requests fail."
      - alert: GreenroomReadsSlow
        expr: >-
          histogram_quantile(0.95, sum by (le) (rate(http_server_request_duration_seconds_bucket{http_request_method="GET",http_route=~"/v1/.*",http_route!~".*/events"}[5m]))) > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "One read in twenty takes more than a second."
      - alert: GreenroomModelCallsFailing
        expr: >-
          sum by (gen_ai_request_model) (rate(gen_ai_client_operation_duration_seconds_count{error_type!~"|CancelledError"}[10m]))
          / sum by (gen_ai_request_model) (rate(gen_ai_client_operation_duration_seconds_count[10m])) > 0.2
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "More than a fifth of the calls to {{ $labels.gen_ai_request_model }} fail."
      - alert: GreenroomModelCallsSlow
        expr: >-
          histogram_quantile(0.95, sum by (le, gen_ai_request_model) (rate(gen_ai_client_operation_duration_seconds_bucket[10m]))) > 60
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "One call in twenty to {{ $labels.gen_ai_request_model }} takes more than a minute."
      - alert: GreenroomSpendHigh
        expr: sum(increase(greenroom_spend_total[1h])) > 100
        labels:
          severity: warning
        annotations:
          summary: "The last hour cost {{ $value | humanize }}."
