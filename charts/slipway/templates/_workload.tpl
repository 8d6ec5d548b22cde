{{/*
The service account, Deployment, Service and budget of the controller or the API.
Takes `root`, `component`, and `own`: that component's args, env, ports, probe and volumes.
*/}}
{{- define "slipway.workload" -}}
{{- $root := .root }}
{{- $own := .own }}
{{- $values := get $root.Values .component }}
{{- $name := printf "%s-%s" (include "slipway.name" $root) .component }}
{{- $component := dict "app.kubernetes.io/component" .component }}
{{- $selector := merge (include "slipway.selector" $root | fromYaml) $component }}
{{- $labels := merge (include "slipway.labels" $root | fromYaml) $component }}
{{- $metadata := dict "name" $name "namespace" $root.Release.Namespace "labels" $labels -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- toYaml $metadata | nindent 2 }}
  {{- with $values.serviceAccountAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  replicas: {{ $values.replicas }}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (dict) $labels $values.podLabels | toYaml | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      # Every SLIPWAY_ variable is a flag, and a Service named slipway-... would set some.
      enableServiceLinks: false
      securityContext: {{- toYaml $root.Values.podSecurityContext | nindent 8 }}
      {{- with $root.Values.image.pullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $key, $value := pick $values "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with $value }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- toYaml $selector | nindent 14 }}
      containers:
        - name: {{ .component }}
          image: "{{ $root.Values.image.repository }}:{{ $root.Values.image.tag | default $root.Chart.AppVersion }}"
          imagePullPolicy: {{ $root.Values.image.pullPolicy }}
          args: {{- concat (list .component) $own.args $values.extraArgs | toYaml | nindent 12 }}
          env: {{- concat $own.env $values.extraEnv | toYaml | nindent 12 }}
          ports: {{- toYaml $own.ports | nindent 12 }}
          # Five minutes, since a start may have to wait for a migration.
          startupProbe:
            httpGet: {{ merge (dict "path" "/healthz") $own.probe | toJson }}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {{ merge (dict "path" "/healthz") $own.probe | toJson }}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {{ merge (dict "path" "/readyz") $own.probe | toJson }}
            periodSeconds: 5
            timeoutSeconds: 3
          resources: {{- toYaml $values.resources | nindent 12 }}
          securityContext: {{- toYaml $root.Values.securityContext | nindent 12 }}
          {{- with concat ($own.volumeMounts | default list) $values.extraVolumeMounts }}
          volumeMounts: {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with concat ($own.volumes | default list) $values.extraVolumes }}
      volumes: {{- toYaml . | nindent 8 }}
      {{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  selector: {{- toYaml $selector | nindent 4 }}
  ports:
    {{- with first $own.ports }}
    - { name: {{ .name }}, port: {{ .containerPort }}, targetPort: {{ .name }} }
    {{- end }}
{{- if $values.podDisruptionBudget }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  maxUnavailable: 1
  # An outage of Postgres makes every replica unready, which must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
{{- end }}
{{- end }}
