{{- define "slipway.api" -}}
args:
  - --listen=:3000
  - --auth=kubernetes
  {{- include "slipway.sharedArgs" . | nindent 2 }}
  {{- if .Values.api.tlsSecretName }}
  - --tls-cert-file=/etc/slipway/tls/tls.crt
  - --tls-key-file=/etc/slipway/tls/tls.key
  {{- end }}
env:
  {{- include "slipway.secretEnv" (dict "name" "DATABASE_URL" "from" (merge (dict) .Values.api.database .Values.database)) | nindent 2 }}
ports:
  - { name: api, containerPort: 3000 }
probe: { port: api, scheme: {{ if .Values.api.tlsSecretName }}HTTPS{{ else }}HTTP{{ end }} }
{{- with .Values.api.tlsSecretName }}
volumeMounts:
  - { name: tls, mountPath: /etc/slipway/tls, readOnly: true }
volumes:
  - { name: tls, secret: { secretName: {{ quote . }} } }
{{- end }}
{{- end }}
{{- if .Values.api.enabled }}
{{- include "slipway.workload" (dict "root" . "component" "api" "own" (include "slipway.api" . | fromYaml)) }}
{{- end }}
