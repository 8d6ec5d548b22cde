{{- define "slipway.name" -}}
{{- ternary .Release.Name (printf "%s-slipway" .Release.Name) (contains "slipway" .Release.Name) | trunc 52 | trimSuffix "-" }}
{{- end }}

{{/* For objects outside the release's namespace, where two releases of one name would collide. */}}
{{- define "slipway.globalName" -}}
{{ include "slipway.name" . }}.{{ .Release.Namespace }}
{{- end }}

{{- define "slipway.selector" -}}
app.kubernetes.io/name: slipway
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "slipway.labels" -}}
{{ include "slipway.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* `Kind.group`, separated by commas. The core group leaves a trailing dot. */}}
{{- define "slipway.allowedKinds" -}}
{{- range $index, $entry := .Values.allowedKinds }}{{ if $index }},{{ end }}{{ .kind }}.{{ .group }}{{ end }}
{{- end }}

{{- define "slipway.sharedArgs" -}}
- --allowed-kinds={{ include "slipway.allowedKinds" . }}
- --wrt-hpa-match-labels-strip-temporal-prefix={{ .Values.stripTemporalPrefix }}
- --log-level={{ .Values.logLevel }}
{{- end }}

{{- define "slipway.secretEnv" -}}
- name: {{ .name }}
  valueFrom:
    secretKeyRef:
      name: {{ .from.secretName | quote }}
      key: {{ .from.secretKey | quote }}
{{- end }}
