{{- /* These would reach every namespace, and the admission policy of a namespaced install does not. */}}
{{- if and .Values.rbac.create .Values.rbac.aggregate (not .Values.watchNamespaces) }}
{{- range $role, $verbs := dict "view" "get, list, watch" "edit" "create, update, patch, delete, deletecollection" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "slipway.globalName" $ }}.{{ $role }}
  labels:
    {{- include "slipway.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
rules:
  {{- include "slipway.rule" (list "slipway.dev" "buildresourcetemplates, workercommands" $verbs) | nindent 2 }}
  {{- if eq $.Values.mode "standalone" }}
  {{- include "slipway.rule" (list "temporal.io" "workerdeployments, workerresourcetemplates, connections" $verbs) | nindent 2 }}
  {{- end }}
{{- end }}
{{- end }}
