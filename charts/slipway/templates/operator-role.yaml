{{- /* For those who may stop and promote rollouts without the right to change a worker. You bind it. */}}
{{- if .Values.rbac.create }}
{{- range .Values.watchNamespaces | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ ternary "ClusterRole" "Role" (empty .) }}
metadata:
  name: {{ include "slipway.globalName" $ }}.operator
  {{- with . }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "slipway.labels" $ | nindent 4 }}
rules:
  {{- include "slipway.rule" (list "slipway.dev" "workercommands" "get, list, watch, create, delete") | nindent 2 }}
  {{- include "slipway.rule" (list "temporal.io" "workerdeployments" "get, list, watch") | nindent 2 }}
{{- end }}
{{- end }}
