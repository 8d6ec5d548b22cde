{{- define "slipway.controller" -}}
args:
  - --mode={{ .Values.mode }}
  {{- include "slipway.sharedArgs" . | nindent 2 }}
  {{- with .Values.watchNamespaces }}
  - --watch-namespaces={{ join "," . }}
  {{- end }}
  {{- with .Values.controller.identity }}
  - {{ printf "--controller-identity=%s" . | quote }}
  {{- end }}
  {{- if eq .Values.mode "companion" }}
  - --status-source={{ .Values.companion.statusSource }}
  {{- else }}
  - --official-namespace={{ .Values.takeover.officialNamespace }}
  - --base-pod-template-name={{ .Values.baseTemplates.podName }}
  - --base-service-template-name={{ .Values.baseTemplates.serviceName }}
  {{- with .Values.controller.prometheusUrl }}
  - {{ printf "--prometheus-url=%s" . | quote }}
  {{- end }}
  {{- range .Values.takeover.identities }}
  - {{ printf "--take-over-identity=%s" . | quote }}
  {{- end }}
  {{- if ne .Values.baseTemplates.source "controller" }}
  - --skip-template-creation
  - --template-wait-timeout={{ .Values.baseTemplates.waitTimeout }}
  {{- end }}
  {{- end }}
env:
  - name: POD_NAMESPACE
    valueFrom:
      fieldRef: { fieldPath: metadata.namespace }
  {{- include "slipway.secretEnv" (dict "name" "DATABASE_URL" "from" .Values.database) | nindent 2 }}
  {{- include "slipway.secretEnv" (dict "name" "REDIS_URL" "from" .Values.redis) | nindent 2 }}
ports:
  - { name: metrics, containerPort: 8080 }
  - { name: health, containerPort: 8081 }
probe: { port: health }
{{- end }}
{{- include "slipway.workload" (dict "root" . "component" "controller" "own" (include "slipway.controller" . | fromYaml)) }}
