---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workerdeployments.temporal.io
spec:
  group: temporal.io
  scope: Namespaced
  names:
    kind: WorkerDeployment
    listKind: WorkerDeploymentList
    plural: workerdeployments
    singular: workerdeployment
    shortNames:
      - wd
      - wdeployment
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Current
          type: string
          jsonPath: .status.currentVersion.buildID
        - name: Target
          type: string
          jsonPath: .status.targetVersion.buildID
        - name: Ramp %
          type: number
          jsonPath: .status.targetVersion.rampPercentage
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - workerOptions
                - rollout
              x-kubernetes-validations:
                - rule: has(self.deployment) != has(self.template)
                  message: exactly one of deployment and template must be set
              properties:
                workerOptions:
                  type: object
                  required:
                    - connectionRef
                    - temporalNamespace
                  properties:
                    connectionRef:
                      type: object
                      x-kubernetes-validations:
                        - rule: has(self.name) != has(self.objectRef)
                          message: exactly one of name and objectRef must be set
                      properties:
                        name:
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        objectRef:
                          type: object
                          required:
                            - apiGroup
                            - kind
                            - name
                          properties:
                            apiGroup:
                              type: string
                              enum:
                                - temporal.io
                            kind:
                              type: string
                              enum:
                                - Connection
                                - ClusterConnection
                            name:
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    temporalNamespace:
                      type: string
                      minLength: 1
                    unsafeCustomBuildID:
                      description: A fixed Build ID. Pod changes then roll the target's Deployment in place.
                      type: string
                      maxLength: 63
                      pattern: ^[a-zA-Z0-9]([a-zA-Z0-9._-]*[a-zA-Z0-9])?$
                sunset:
                  default: {}
                  type: object
                  properties:
                    scaledownDelay:
                      default: 1h
                      description: From Drained until 0 replicas.
                      type: string
                      maxLength: 64
                      pattern: ^\+?(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                    deleteDelay:
                      default: 24h
                      description: From 0 replicas until the build is deleted.
                      type: string
                      maxLength: 64
                      pattern: ^\+?(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                deployment:
                  description: An apps/v1 DeploymentSpec. The selector is computed.
                  type: object
                  required:
                    - template
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    replicas:
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                      format: int32
                    template:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                template:
                  description: The older spelling of deployment.template.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                replicas:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                  format: int32
                minReadySeconds:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                  format: int32
                progressDeadlineSeconds:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                  format: int32
                deploymentLabels:
                  type: object
                  additionalProperties:
                    type: string
                drainingDeployment:
                  type: object
                  properties:
                    replicas:
                      description: Replicas of a Draining build without an autoscaler.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                      format: int32
                rollout:
                  type: object
                  required:
                    - strategy
                  x-kubernetes-validations:
                    - rule: self.strategy != 'Progressive' || (has(self.steps) && size(self.steps) > 0)
                      message: steps are required for a Progressive rollout
                  properties:
                    strategy:
                      type: string
                      enum:
                        - Manual
                        - AllAtOnce
                        - Progressive
                    steps:
                      maxItems: 20
                      type: array
                      items:
                        type: object
                        required:
                          - rampPercentage
                          - pauseDuration
                        x-kubernetes-validations:
                          - rule: duration(self.pauseDuration) >= duration('30s')
                            message: pauseDuration must be at least 30s
                        properties:
                          rampPercentage:
                            type: integer
                            minimum: 1
                            maximum: 99
                            format: int32
                          pauseDuration:
                            type: string
                            maxLength: 64
                            pattern: ^\+?(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                      x-kubernetes-validations:
                        - rule: self.map(s, s.rampPercentage).isSorted() && self.all(a, self.exists_one(b, a.rampPercentage == b.rampPercentage))
                          message: rampPercentage must rise with each step
                    gate:
                      type: object
                      required:
                        - workflowType
                      x-kubernetes-validations:
                        - rule: "!has(self.encoding) || !self.encoding.startsWith('binary/') || has(self.inputFrom)"
                          message: a binary encoding needs inputFrom
                        - rule: "!has(self.messageType) || (has(self.encoding) && self.encoding.endsWith('/protobuf'))"
                          message: messageType is only for the protobuf encodings
                        - rule: "!has(self.encoding) || self.encoding != 'binary/protobuf' || has(self.messageType)"
                          message: binary/protobuf needs messageType
                      properties:
                        workflowType:
                          type: string
                          minLength: 1
                        input:
                          x-kubernetes-preserve-unknown-fields: true
                        inputFrom:
                          type: object
                          x-kubernetes-validations:
                            - rule: has(self.configMapKeyRef) != has(self.secretKeyRef)
                              message: exactly one of configMapKeyRef and secretKeyRef must be set
                          properties:
                            configMapKeyRef:
                              type: object
                              required:
                                - name
                                - key
                              x-kubernetes-map-type: atomic
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                key:
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                optional:
                                  type: boolean
                            secretKeyRef:
                              type: object
                              required:
                                - name
                                - key
                              x-kubernetes-map-type: atomic
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                key:
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                optional:
                                  type: boolean
                        encoding:
                          type: string
                          enum:
                            - json/plain
                            - json/protobuf
                            - binary/plain
                            - binary/protobuf
                        messageType:
                          type: string
                          minLength: 1
                service:
                  description: A ServiceSpec. {} opts in to one Service per build.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                  format: int64
                observedConnectionRef:
                  type: object
                  properties:
                    name:
                      type: string
                    objectRef:
                      type: object
                      required:
                        - apiGroup
                        - kind
                        - name
                      properties:
                        apiGroup:
                          type: string
                        kind:
                          type: string
                          enum:
                            - Connection
                            - ClusterConnection
                        name:
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                currentVersion:
                  type: object
                  required:
                    - buildID
                    - status
                  properties:
                    buildID:
                      type: string
                    status:
                      type: string
                    healthySince:
                      type: string
                      format: date-time
                    managedBy:
                      type: string
                    taskQueues:
                      type: array
                      items:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                    deployment:
                      type: object
                      x-kubernetes-map-type: atomic
                      properties:
                        apiVersion:
                          type: string
                        kind:
                          type: string
                        namespace:
                          type: string
                        name:
                          type: string
                        uid:
                          type: string
                        resourceVersion:
                          type: string
                        fieldPath:
                          type: string
                targetVersion:
                  type: object
                  required:
                    - buildID
                    - status
                  properties:
                    buildID:
                      type: string
                    status:
                      type: string
                    healthySince:
                      type: string
                      format: date-time
                    managedBy:
                      type: string
                    taskQueues:
                      type: array
                      items:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                    deployment:
                      type: object
                      x-kubernetes-map-type: atomic
                      properties:
                        apiVersion:
                          type: string
                        kind:
                          type: string
                        namespace:
                          type: string
                        name:
                          type: string
                        uid:
                          type: string
                        resourceVersion:
                          type: string
                        fieldPath:
                          type: string
                    rampPercentage:
                      type: number
                      minimum: 0
                      maximum: 100
                    rampingSince:
                      type: string
                      format: date-time
                    rampLastModifiedAt:
                      type: string
                      format: date-time
                    testWorkflows:
                      type: array
                      items:
                        type: object
                        required:
                          - workflowID
                          - runID
                          - status
                          - taskQueue
                        properties:
                          workflowID:
                            type: string
                          runID:
                            type: string
                          status:
                            type: string
                          taskQueue:
                            type: string
                deprecatedVersions:
                  type: array
                  items:
                    type: object
                    required:
                      - buildID
                      - status
                    properties:
                      buildID:
                        type: string
                      status:
                        type: string
                      healthySince:
                        type: string
                        format: date-time
                      managedBy:
                        type: string
                      taskQueues:
                        type: array
                        items:
                          type: object
                          required:
                            - name
                          properties:
                            name:
                              type: string
                      deployment:
                        type: object
                        x-kubernetes-map-type: atomic
                        properties:
                          apiVersion:
                            type: string
                          kind:
                            type: string
                          namespace:
                            type: string
                          name:
                            type: string
                          uid:
                            type: string
                          resourceVersion:
                            type: string
                          fieldPath:
                            type: string
                      drainedSince:
                        type: string
                        format: date-time
                      eligibleForDeletion:
                        type: boolean
                      message:
                        description: Why the build is held, or why its removal fails.
                        type: string
                versionConflictToken:
                  type: string
                  format: byte
                versionCount:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                  format: int32
                lastModifierIdentity:
                  type: string
                managerIdentity:
                  type: string
                recordedEvents:
                  type: integer
                  description: The length of the worker's history when this status was written.
                  format: int64
                conditions:
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                        format: int64
                      lastTransitionTime:
                        type: string
                        format: date-time
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
          x-kubernetes-validations:
            - rule: size(self.metadata.name) <= 63
              message: name cannot be more than 63 characters
            - rule: "!self.metadata.name.contains('.')"
              message: name cannot contain a dot
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: connections.temporal.io
spec:
  group: temporal.io
  scope: Namespaced
  names:
    kind: Connection
    listKind: ConnectionList
    plural: connections
    singular: connection
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Host
          type: string
          jsonPath: .spec.hostPort
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - hostPort
              x-kubernetes-validations:
                - rule: "!(has(self.mutualTLSSecretRef) && has(self.apiKeySecretRef))"
                  message: only one of mutualTLSSecretRef and apiKeySecretRef may be set
              properties:
                hostPort:
                  type: string
                  pattern: ^([a-zA-Z0-9.-]+|\[[0-9a-fA-F:]+\]):[0-9]+$
                  description: The address of Temporal's frontend.
                tls:
                  type: object
                  properties:
                    serverName:
                      type: string
                      pattern: ^[a-zA-Z0-9.-]+$
                    caCertSecretRef:
                      description: A Secret whose ca.crt signs the server.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                mutualTLSSecretRef:
                  description: A Secret with tls.crt, tls.key and optionally ca.crt.
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                apiKeySecretRef:
                  type: object
                  required:
                    - name
                    - key
                  x-kubernetes-map-type: atomic
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    key:
                      type: string
                      minLength: 1
                      maxLength: 253
                    optional:
                      type: boolean
            status:
              type: object
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterconnections.temporal.io
spec:
  group: temporal.io
  scope: Cluster
  names:
    kind: ClusterConnection
    listKind: ClusterConnectionList
    plural: clusterconnections
    singular: clusterconnection
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Host
          type: string
          jsonPath: .spec.hostPort
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - hostPort
              x-kubernetes-validations:
                - rule: "!(has(self.mutualTLSSecretRef) && has(self.apiKeySecretRef))"
                  message: only one of mutualTLSSecretRef and apiKeySecretRef may be set
              properties:
                hostPort:
                  type: string
                  pattern: ^([a-zA-Z0-9.-]+|\[[0-9a-fA-F:]+\]):[0-9]+$
                  description: The address of Temporal's frontend.
                tls:
                  type: object
                  properties:
                    serverName:
                      type: string
                      pattern: ^[a-zA-Z0-9.-]+$
                    caCertSecretRef:
                      description: A Secret whose ca.crt signs the server.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                mutualTLSSecretRef:
                  description: A Secret with tls.crt, tls.key and optionally ca.crt.
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                apiKeySecretRef:
                  type: object
                  required:
                    - name
                    - key
                  x-kubernetes-map-type: atomic
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    key:
                      type: string
                      minLength: 1
                      maxLength: 253
                    optional:
                      type: boolean
            status:
              type: object
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workerresourcetemplates.temporal.io
spec:
  group: temporal.io
  scope: Namespaced
  names:
    kind: WorkerResourceTemplate
    listKind: WorkerResourceTemplateList
    plural: workerresourcetemplates
    singular: workerresourcetemplate
    shortNames:
      - wrt
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Worker
          type: string
          jsonPath: .spec.workerDeploymentRef.name
        - name: Kind
          type: string
          jsonPath: .spec.template.kind
        - name: Statuses
          type: string
          jsonPath: .spec.versionStatuses
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - template
              x-kubernetes-validations:
                - rule: has(self.workerDeploymentRef) != has(self.temporalWorkerDeploymentRef)
                  message: exactly one of workerDeploymentRef and temporalWorkerDeploymentRef must be set
                - rule: "(has(self.workerDeploymentRef) ? self.workerDeploymentRef.name : has(self.temporalWorkerDeploymentRef) ? self.temporalWorkerDeploymentRef.name : '') == (has(oldSelf.workerDeploymentRef) ? oldSelf.workerDeploymentRef.name : has(oldSelf.temporalWorkerDeploymentRef) ? oldSelf.temporalWorkerDeploymentRef.name : '')"
                  message: workerDeploymentRef is immutable
              properties:
                workerDeploymentRef:
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                temporalWorkerDeploymentRef:
                  description: The older spelling of workerDeploymentRef.
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                versionStatuses:
                  minItems: 1
                  maxItems: 7
                  type: array
                  items:
                    type: string
                    enum:
                      - NotRegistered
                      - Created
                      - Inactive
                      - Ramping
                      - Current
                      - Draining
                      - Drained
                  x-kubernetes-list-type: set
                  description: The statuses in which a build has a copy. Omitted means all.
                valuesFrom:
                  description: ConfigMaps only. Later entries win.
                  maxItems: 32
                  type: array
                  items:
                    type: object
                    x-kubernetes-validations:
                      - rule: has(self.configMapRef) != has(self.configMapKeyRef)
                        message: exactly one of configMapRef and configMapKeyRef must be set
                      - rule: has(self.configMapKeyRef) || (!has(self.targetKey) && (!has(self.format) || self.format == 'Raw'))
                        message: Env, Yaml and targetKey need configMapKeyRef
                      - rule: "!has(self.targetKey) || !has(self.format) || self.format == 'Raw'"
                        message: targetKey is only for the Raw format
                    properties:
                      configMapRef:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          optional:
                            type: boolean
                      configMapKeyRef:
                        type: object
                        required:
                          - name
                          - key
                        x-kubernetes-map-type: atomic
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          key:
                            type: string
                            minLength: 1
                            maxLength: 253
                          optional:
                            type: boolean
                      format:
                        type: string
                        enum:
                          - Raw
                          - Env
                          - Yaml
                      targetKey:
                        type: string
                        minLength: 1
                        maxLength: 253
                updatePolicy:
                  description: ConfigMaps only.
                  type: string
                  enum:
                    - NewVersion
                    - InPlace
                template:
                  type: object
                  description: The object to render for each build.
                  x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                  format: int64
                versions:
                  type: array
                  items:
                    type: object
                    required:
                      - buildID
                      - lastTransitionTime
                    properties:
                      buildID:
                        type: string
                      versionStatus:
                        type: string
                      resourceName:
                        type: string
                      lastAppliedGeneration:
                        type: integer
                        format: int64
                      lastAppliedHash:
                        type: string
                      applyError:
                        type: string
                      waitingFor:
                        description: What holds up a hand-over.
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                warnings:
                  type: array
                  items:
                    type: object
                    required:
                      - reason
                      - message
                    properties:
                      reason:
                        type: string
                      message:
                        type: string
                conditions:
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                        format: int64
                      lastTransitionTime:
                        type: string
                        format: date-time
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                recordedEvents:
                  type: integer
                  description: In companion mode, the length of the worker's history when this status was written.
                  format: int64
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: buildresourcetemplates.slipway.dev
spec:
  group: slipway.dev
  scope: Namespaced
  names:
    kind: BuildResourceTemplate
    listKind: BuildResourceTemplateList
    plural: buildresourcetemplates
    singular: buildresourcetemplate
    shortNames:
      - brt
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Worker
          type: string
          jsonPath: .spec.workerDeploymentRef.name
        - name: Kind
          type: string
          jsonPath: .spec.template.kind
        - name: Statuses
          type: string
          jsonPath: .spec.versionStatuses
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - template
              x-kubernetes-validations:
                - rule: has(self.workerDeploymentRef) != has(self.temporalWorkerDeploymentRef)
                  message: exactly one of workerDeploymentRef and temporalWorkerDeploymentRef must be set
                - rule: "(has(self.workerDeploymentRef) ? self.workerDeploymentRef.name : has(self.temporalWorkerDeploymentRef) ? self.temporalWorkerDeploymentRef.name : '') == (has(oldSelf.workerDeploymentRef) ? oldSelf.workerDeploymentRef.name : has(oldSelf.temporalWorkerDeploymentRef) ? oldSelf.temporalWorkerDeploymentRef.name : '')"
                  message: workerDeploymentRef is immutable
              properties:
                workerDeploymentRef:
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                temporalWorkerDeploymentRef:
                  description: The older spelling of workerDeploymentRef.
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                versionStatuses:
                  minItems: 1
                  maxItems: 7
                  type: array
                  items:
                    type: string
                    enum:
                      - NotRegistered
                      - Created
                      - Inactive
                      - Ramping
                      - Current
                      - Draining
                      - Drained
                  x-kubernetes-list-type: set
                  description: The statuses in which a build has a copy. Omitted means all.
                valuesFrom:
                  description: ConfigMaps only. Later entries win.
                  maxItems: 32
                  type: array
                  items:
                    type: object
                    x-kubernetes-validations:
                      - rule: has(self.configMapRef) != has(self.configMapKeyRef)
                        message: exactly one of configMapRef and configMapKeyRef must be set
                      - rule: has(self.configMapKeyRef) || (!has(self.targetKey) && (!has(self.format) || self.format == 'Raw'))
                        message: Env, Yaml and targetKey need configMapKeyRef
                      - rule: "!has(self.targetKey) || !has(self.format) || self.format == 'Raw'"
                        message: targetKey is only for the Raw format
                    properties:
                      configMapRef:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          optional:
                            type: boolean
                      configMapKeyRef:
                        type: object
                        required:
                          - name
                          - key
                        x-kubernetes-map-type: atomic
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          key:
                            type: string
                            minLength: 1
                            maxLength: 253
                          optional:
                            type: boolean
                      format:
                        type: string
                        enum:
                          - Raw
                          - Env
                          - Yaml
                      targetKey:
                        type: string
                        minLength: 1
                        maxLength: 253
                updatePolicy:
                  description: ConfigMaps only.
                  type: string
                  enum:
                    - NewVersion
                    - InPlace
                template:
                  type: object
                  description: The object to render for each build.
                  x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                  format: int64
                versions:
                  type: array
                  items:
                    type: object
                    required:
                      - buildID
                      - lastTransitionTime
                    properties:
                      buildID:
                        type: string
                      versionStatus:
                        type: string
                      resourceName:
                        type: string
                      lastAppliedGeneration:
                        type: integer
                        format: int64
                      lastAppliedHash:
                        type: string
                      applyError:
                        type: string
                      waitingFor:
                        description: What holds up a hand-over.
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                warnings:
                  type: array
                  items:
                    type: object
                    required:
                      - reason
                      - message
                    properties:
                      reason:
                        type: string
                      message:
                        type: string
                conditions:
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                        format: int64
                      lastTransitionTime:
                        type: string
                        format: date-time
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                recordedEvents:
                  type: integer
                  description: In companion mode, the length of the worker's history when this status was written.
                  format: int64
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servicetemplates.slipway.dev
spec:
  group: slipway.dev
  scope: Namespaced
  names:
    kind: ServiceTemplate
    listKind: ServiceTemplateList
    plural: servicetemplates
    singular: servicetemplate
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          required:
            - template
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            template:
              type: object
              properties:
                metadata:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                spec:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
