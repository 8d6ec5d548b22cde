{{- /* A role and its binding, unless it would have no rules. Without `namespace`, for the whole cluster. */}}
{{- define "slipway.grant" -}}
{{- $root := .root }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $name := printf "%s.%s" (include "slipway.globalName" $root) .rules }}
{{- $metadata := dict "name" $name "labels" (include "slipway.labels" $root | fromYaml) | merge (pick . "namespace") }}
{{- $account := .account }}
{{- with include (printf "slipway.rules.%s" .rules) $root | trim }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- nindent 2 . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }} }
subjects:
  - kind: ServiceAccount
    name: {{ include "slipway.name" $root }}-{{ $account }}
    namespace: {{ $root.Release.Namespace | quote }}
{{- end }}
{{- end }}

{{- if .Values.rbac.create }}
{{- include "slipway.grant" (dict "root" . "account" "api" "rules" "api") }}
{{- include "slipway.grant" (dict "root" . "account" "controller" "rules" "cluster") }}
{{- include "slipway.grant" (dict "root" . "account" "controller" "rules" "home" "namespace" .Release.Namespace) }}
{{- range .Values.watchNamespaces }}
{{- include "slipway.grant" (dict "root" $ "account" "controller" "rules" "workers" "namespace" .) }}
{{- include "slipway.grant" (dict "root" $ "account" "api" "rules" "sources" "namespace" .) }}
{{- else }}
{{- include "slipway.grant" (dict "root" . "account" "api" "rules" "sources") }}
{{- end }}
{{- end }}
