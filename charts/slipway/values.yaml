# standalone replaces the official controller; companion runs beside it.
mode: standalone

# No image is published: build the Dockerfile and push it.
image:
  repository: slipway
  # The chart's appVersion when empty.
  tag: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

# Existing Secrets in the release's namespace that hold the URLs.
database:
  secretName: slipway
  secretKey: DATABASE_URL
redis:
  secretName: slipway
  secretKey: REDIS_URL

# Empty is the whole cluster. With names, rights are granted in those namespaces only.
watchNamespaces: []

# What templates may render. The controller's rights and the admission policy follow from this list.
allowedKinds:
  - { kind: HorizontalPodAutoscaler, group: autoscaling, resource: horizontalpodautoscalers }
  - { kind: PodDisruptionBudget, group: policy, resource: poddisruptionbudgets }
  - { kind: ConfigMap, group: '', resource: configmaps }
  - { kind: ScaledObject, group: keda.sh, resource: scaledobjects }
  - { kind: VerticalPodAutoscaler, group: autoscaling.k8s.io, resource: verticalpodautoscalers }

# Metric labels and tokens lose temporal_.
stripTemporalPrefix: false

logLevel: info

companion:
  # kubernetes reads the workers' own status: slower, but with no right to Secrets.
  statusSource: temporal

takeover:
  # Where the official controller's Lease is looked for.
  officialNamespace: temporal-system
  # Globs of the managers in Temporal that may be replaced, such as temporal-worker-controller/*.
  identities: []

# Standalone only.
baseTemplates:
  # chart: from the values below. external: you apply both. controller: it creates the built-in defaults.
  source: chart
  # How long the controller waits for them at start, unless it creates them.
  waitTimeout: 2m
  podName: base-pod-template
  serviceName: base-service-template
  pod:
    spec:
      containers:
        # A PodTemplate must name an image, which is never used.
        - { name: worker, image: unused }
  service:
    spec:
      clusterIP: None

rbac:
  # false leaves all roles and bindings to you.
  create: true
  # The right to manage Services, for spec.service.
  services: true
  # The right to read the official controller's Lease. It takes a ClusterRole, also in a namespaced install.
  officialLease: true
  # Adds Slipway's kinds to the built-in view, edit and admin roles.
  aggregate: true

admission:
  # Without it, whoever may write a template may have Slipway create any allowed kind in that namespace,
  # and a command may claim to be anyone's.
  enabled: true

controller:
  replicas: 2
  # In Temporal. When empty: slipway/<namespace>/<that namespace's UID>.
  identity: ''
  # What rollouts' prometheus checks query. For a URL with a password, set SLIPWAY_PROMETHEUS_URL in extraEnv.
  prometheusUrl: ''
  extraArgs: []
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  resources:
    requests: { cpu: 200m, memory: 384Mi }
    limits: { memory: 1Gi }
  serviceAccountAnnotations: {}
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ''
  podDisruptionBudget: true

api:
  enabled: true
  replicas: 2
  # A kubernetes.io/tls Secret. When empty, the API serves plain HTTP.
  tlsSecretName: ''
  # secretName and secretKey of another URL, such as a read-only role's. When empty: the controller's.
  database: {}
  # The right to get ConfigMaps where workers live. Without it, a plan with valuesFrom fails.
  readsConfigMaps: true
  extraArgs: []
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 512Mi }
  serviceAccountAnnotations: {}
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ''
  podDisruptionBudget: true

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  seccompProfile: { type: RuntimeDefault }

securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }

# Both need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
  # For the API's endpoint, under api.tlsSecretName.
  apiTlsConfig: {}
prometheusRule:
  enabled: false
  labels: {}
