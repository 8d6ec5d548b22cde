{{- if .Values.prometheusRule.enabled }}
{{- $own := printf "namespace=%q,job=\"%s-controller\"" .Release.Namespace (include "slipway.name" .) }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "slipway.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "slipway.labels" . | fromYaml) .Values.prometheusRule.labels | toYaml | nindent 4 }}
spec:
  groups:
    - name: slipway
      rules:
        - alert: SlipwayHasNoLeader
          expr: absent(slipway_leader{ {{- $own -}} } == 1)
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: No replica observes, so rollouts and copies stand still. Check Postgres and /readyz.
        - alert: SlipwayCannotWake
          expr: sum(max_over_time(slipway_sleeping_builds{ {{- $own -}} }[1d])) > 0 and on () absent(slipway_sleeping_builds{ {{- $own -}} })
          for: 1m
          labels: { severity: critical }
          annotations:
            summary: Builds have slept in the last day and no controller is at work, so none can wake. Check the controller, Postgres and /readyz, or scale those builds up by hand.
        - alert: SlipwayBuildsDoNotWake
          expr: sum(slipway_sleeping_builds{ {{- $own -}} ,state="waking"}) > 0
          for: 10m
          labels: { severity: critical }
          annotations:
            summary: Builds that were woken have no ready pod, so their workflows wait. Check Redis, and see slipway status.
        - alert: SlipwayPassesFail
          expr: sum by (cause) (rate(slipway_observe_failures_total{ {{- $own -}} }[5m])) > 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: Passes over a worker keep failing. The log names the worker.
        - alert: SlipwayWritesFail
          expr: sum(slipway_failing_actions{ {{- $own -}} }) > 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: Writes to Kubernetes or Temporal keep failing. See slipway audit.
        - alert: SlipwayFallsBehind
          expr: min_over_time(slipway_due_workers{ {{- $own -}} }[10m]) > 10
          labels: { severity: warning }
          annotations:
            summary: Workers have been waiting for a pass for 10 minutes.
        - alert: SlipwayRolloutAborted
          expr: sum(slipway_rollouts{ {{- $own -}} ,phase="Aborted"}) > 0
          labels: { severity: warning }
          annotations:
            summary: A worker's spec asks for a build that was aborted. slipway status -A names it, and slipway explain says why.
        - alert: SlipwayRolloutStalled
          expr: sum by (reason) (slipway_workers{ {{- $own -}} ,reason=~"WaitingForApproval|WaitingForData|RolloutPaused"}) > 0
          for: 1h
          labels: { severity: warning }
          annotations:
            summary: {{ "Rollouts have shown {{ $labels.reason }} for an hour. slipway explain gives the command that moves one on." }}
        - alert: SlipwayWorkersBlocked
          expr: sum by (reason) (slipway_workers{ {{- $own -}} ,reason!~"RolloutComplete|Ramping|Watching|WaitingForPromotion|WaitingForApproval|WaitingForData|RolloutPaused|RolloutAborted|Unknown"}) > 0
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: {{ "Workers have shown {{ $labels.reason }} for 30 minutes. See slipway status -A." }}
{{- end }}
