# Prometheus alert rules for a scrape job named rankbook. docs/operations.md says what to do about each.
# Every web host reports the same figures about stores and seasons, so the rules take the worst.
groups:
  - name: rankbook
    rules:
      - alert: RankbookDown
        expr: up{job="rankbook"} == 0 or absent(up{job="rankbook"})
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "/metrics does not answer on {{ $labels.instance }}."

      - alert: RankbookStoreDown
        expr: min by (store) (rankbook_store_up) == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "The store {{ $labels.store }} does not answer."

      - alert: RankbookPublisherStopped
        expr: max(rankbook_tick_age_seconds) > 15
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "Beat or the publish worker has stopped, so ranks are stale."

      - alert: RankbookRanksStale
        expr: max by (season) (rankbook_unpublished_age_seconds) > 5
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "Results of {{ $labels.season }} have waited {{ $value | humanizeDuration }} to be published."

      - alert: RankbookPublishingSlow
        expr: >-
          max(histogram_quantile(0.99, rate(rankbook_publish_delay_seconds_bucket[10m]))) > 5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "More than 1% of versions take over 5 s to show."

      - alert: RankbookIndexLost
        expr: max by (season) (rankbook_index_lost) == 1
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "The index of {{ $labels.season }} is lost, and is not rebuilt yet."

      - alert: RankbookRebuildStuck
        expr: max by (season) (rankbook_rebuild_wanted) == 1
        for: 2h
        labels: { severity: warning }
        annotations:
          summary: "The rebuild of {{ $labels.season }} has not taken over in two hours."

      - alert: RankbookCheckFailed
        expr: max by (purpose) (increase(rankbook_failed_checks_total[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: "A verification ({{ $labels.purpose }}) failed in the last hour."

      - alert: RankbookCheckStillFailing
        expr: max by (season) (rankbook_check_failing) == 1
        for: 1h
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.season }} has not passed a verification since it failed one."

      - alert: RankbookFinalOverdue
        expr: max by (season) (rankbook_final_due) == 1
        for: 2h
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.season }} has waited two hours for its final."

      - alert: RankbookAuditOverdue
        expr: max by (season) (rankbook_audit_age_seconds) > 86400
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.season }} has not been audited for a day."

      - alert: RankbookBucketOversized
        expr: max by (season) (rankbook_largest_bucket_members) > scalar(max(rankbook_bucket_limit_members))
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "A bucket of {{ $labels.season }} is past its limit and has not been split."

      - alert: RankbookJobsWaiting
        expr: max(rankbook_queue_length{queue="jobs"}) > 100
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} tasks wait for the jobs worker."

      - alert: RankbookWebhookFailing
        expr: max by (webhook) (rankbook_webhook_waiting_seconds) > 900
        labels: { severity: warning }
        annotations:
          summary: "The webhook {{ $labels.webhook }} has not taken an event for {{ $value | humanizeDuration }}."

      - alert: RankbookDeliveryFailed
        expr: max by (webhook, event) (rankbook_webhook_failing_deliveries{cause="failed", event!="webhook.test"}) > 0
        labels: { severity: page }
        annotations:
          summary: "Rankbook has given up delivering {{ $labels.event }} to the webhook {{ $labels.webhook }}."

      - alert: RankbookWebhookSwitchedOff
        expr: max by (webhook) (rankbook_webhook_failing_deliveries{cause="switched_off", event!="webhook.test"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Events wait for the webhook {{ $labels.webhook }}, which is switched off."

      - alert: RankbookServerErrors
        expr: sum(rate(rankbook_refusals_total{code="internal"}[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "A request ended in a 500."

      - alert: RankbookReadsSlow
        expr: >-
          histogram_quantile(0.99, sum by (le) (
            rate(rankbook_request_duration_seconds_bucket{route=~"/v1/.*", method="GET"}[5m])
          )) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "More than 1% of reads take over 100 ms."

      - alert: RankbookManyRefusals
        expr: sum by (code) (rate(rankbook_refusals_total[5m])) > scalar(0.05 * sum(rate(rankbook_requests_total[5m])) + 1)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanize }} requests or results a second are refused with {{ $labels.code }}."
