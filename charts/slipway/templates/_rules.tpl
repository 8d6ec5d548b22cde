{{- define "slipway.rule" -}}
- apiGroups: [{{ index . 0 | quote }}]
  resources: [{{ index . 1 }}]
  verbs: [{{ index . 2 }}]
  {{- if eq (len .) 4 }}
  resourceNames: [{{ index . 3 | quote }}]
  {{- end }}
{{- end }}

{{/*
What the controller needs wherever workers live. A server-side apply takes `create` and `patch`.
Where owner references are enforced, setting one takes `delete` on the object and `update` on its owner's finalizers.
*/}}
{{- define "slipway.rules.workers" -}}
{{- $standalone := eq .Values.mode "standalone" }}
{{- $manage := "get, list, watch, create, patch, delete" }}
{{ include "slipway.rule" (list "slipway.dev" "buildresourcetemplates" "get, list, watch, patch") }}
{{ include "slipway.rule" (list "slipway.dev" "buildresourcetemplates/status" "patch") }}
{{ include "slipway.rule" (list "slipway.dev" "buildresourcetemplates/finalizers" "update") }}
{{ include "slipway.rule" (list "slipway.dev" "workercommands" "get, list, watch, delete") }}
{{ include "slipway.rule" (list "slipway.dev" "workercommands/status" "patch") }}
{{ include "slipway.rule" (list "" "events" "create") }}
{{- range .Values.allowedKinds }}
{{ include "slipway.rule" (list .group .resource $manage) }}
{{- if eq .kind "ScaledObject" }}
# A hand-over waits for the HPA that KEDA made.
{{ include "slipway.rule" (list "autoscaling" "horizontalpodautoscalers" "list, watch") }}
{{- end }}
{{- end }}
{{- if or $standalone (eq .Values.companion.statusSource "temporal") }}
{{ include "slipway.rule" (list "" "secrets" "get") }}
{{- end }}
{{- if $standalone }}
{{ include "slipway.rule" (list "temporal.io" "workerdeployments, connections" "get, list, watch, patch") }}
{{ include "slipway.rule" (list "temporal.io" "workerresourcetemplates" "get, list, watch, patch, delete") }}
{{ include "slipway.rule" (list "temporal.io" "workerdeployments/status, workerresourcetemplates/status" "patch") }}
{{ include "slipway.rule" (list "temporal.io" "workerdeployments/finalizers, workerresourcetemplates/finalizers" "update") }}
{{ include "slipway.rule" (list "apps" "deployments" $manage) }}
# Under onDelete: Drain, one of these tells an orphaning delete from any other.
{{ include "slipway.rule" (list "apps" "controllerrevisions" $manage) }}
# A target's restarts, and why its pods do not start.
{{ include "slipway.rule" (list "" "pods, events" "list") }}
# The input of gates.
{{ include "slipway.rule" (list "" "configmaps" "get") }}
{{- if .Values.rbac.services }}
{{ include "slipway.rule" (list "" "services" $manage) }}
{{- end }}
{{- else }}
{{ include "slipway.rule" (list "temporal.io" "workerdeployments, connections" "get, list, watch") }}
{{ include "slipway.rule" (list "apps" "deployments" "get, list, watch") }}
{{- end }}
{{- end }}

{{- define "slipway.rules.cluster" -}}
{{- $standalone := eq .Values.mode "standalone" }}
{{- if not .Values.watchNamespaces }}
{{- include "slipway.rules.workers" . }}
{{ include "slipway.rule" (list "temporal.io" "clusterconnections" (ternary "list, watch, patch" "list, watch" $standalone)) }}
{{- end }}
{{- /* Not a Role, since the official controller's namespace need not exist. */}}
{{- if and $standalone .Values.rbac.officialLease }}
{{ include "slipway.rule" (list "coordination.k8s.io" "leases" "list, watch" "98e39f52.temporal.io") }}
{{- end }}
{{- end }}

{{- define "slipway.rules.home" -}}
{{- if eq .Values.mode "standalone" }}
{{ include "slipway.rule" (list "" "podtemplates" "get, list, watch" .Values.baseTemplates.podName) }}
{{ include "slipway.rule" (list "slipway.dev" "servicetemplates" "get, list, watch" .Values.baseTemplates.serviceName) }}
{{- if eq .Values.baseTemplates.source "controller" }}
{{ include "slipway.rule" (list "" "podtemplates" "create") }}
{{ include "slipway.rule" (list "slipway.dev" "servicetemplates" "create") }}
{{- end }}
{{- if not .Values.controller.identity }}
# Its UID is part of the identity in Temporal.
{{ include "slipway.rule" (list "" "namespaces" "get" .Release.Namespace) }}
{{- end }}
{{- end }}
{{- end }}

{{- define "slipway.rules.api" -}}
{{- if .Values.api.enabled }}
{{ include "slipway.rule" (list "authentication.k8s.io" "tokenreviews" "create") }}
{{ include "slipway.rule" (list "authorization.k8s.io" "subjectaccessreviews" "create") }}
{{- end }}
{{- end }}

{{/* A plan reads the sources of `valuesFrom`, once the caller's own right to them is checked. */}}
{{- define "slipway.rules.sources" -}}
{{- if and .Values.api.enabled .Values.api.readsConfigMaps }}
{{ include "slipway.rule" (list "" "configmaps" "get") }}
{{- end }}
{{- end }}
