{{- with .Values.serviceMonitor }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "slipway.name" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge (include "slipway.labels" $ | fromYaml) .labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "slipway.selector" $ | nindent 6 }}
  endpoints:
    - { port: metrics, interval: {{ .interval }} }
    {{- if $.Values.api.enabled }}
    - port: api
      interval: {{ .interval }}
      {{- if $.Values.api.tlsSecretName }}
      scheme: https
      tlsConfig: {{- toYaml .apiTlsConfig | nindent 8 }}
      {{- end }}
    {{- end }}
{{- end }}
{{- end }}
