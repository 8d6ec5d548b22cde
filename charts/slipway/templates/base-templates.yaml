{{- if and (eq .Values.mode "standalone") (eq .Values.baseTemplates.source "chart") }}
apiVersion: v1
kind: PodTemplate
metadata:
  name: {{ .Values.baseTemplates.podName | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "slipway.labels" . | nindent 4 }}
template: {{- toYaml .Values.baseTemplates.pod | nindent 2 }}
---
apiVersion: slipway.dev/v1alpha1
kind: ServiceTemplate
metadata:
  name: {{ .Values.baseTemplates.serviceName | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "slipway.labels" . | nindent 4 }}
template: {{- toYaml .Values.baseTemplates.service | nindent 2 }}
{{- end }}
