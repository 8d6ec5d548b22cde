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
        - name: Phase
          type: string
          jsonPath: .status.rollout.phase
        - name: Step
          type: integer
          jsonPath: .status.rollout.step
        - name: Checks
          type: string
          jsonPath: .status.rollout.checksSummary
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
                    onDelete:
                      description: With Drain, a deleted worker keeps each build until its pinned work ends. Immediate by default.
                      type: string
                      enum:
                        - Immediate
                        - Drain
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
                  x-kubernetes-validations:
                    - rule: "!has(self.sleepAfter) || duration(self.sleepAfter) >= duration('1s')"
                      message: sleepAfter must be at least 1s
                  properties:
                    replicas:
                      description: Replicas of a Draining build without an autoscaler.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                      format: int32
                    sleepAfter:
                      description: A Draining build without a task for this long goes to 0 until one comes.
                      type: string
                      maxLength: 64
                      pattern: ^\+?(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                rollout:
                  type: object
                  required:
                    - strategy
                  x-kubernetes-validations:
                    - rule: self.strategy != 'Progressive' || (has(self.steps) && size(self.steps) > 0)
                      message: steps are required for a Progressive rollout
                    - rule: "!has(self.deadline) || duration(self.deadline) >= duration('1s')"
                      message: deadline must be at least 1s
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
                          - rule: "!has(self.pauseDuration) || duration(self.pauseDuration) >= duration('30s')"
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
                          gate:
                            description: It runs when the step begins, and must pass before the step ends.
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
                          approval:
                            description: The step ends only with a Promote command.
                            type: boolean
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
                    analysis:
                      description: "{} runs every built-in check."
                      type: object
                      x-kubernetes-validations:
                        - rule: "!has(self.interval) || duration(self.interval) >= duration('1s')"
                          message: interval must be at least 1s
                      properties:
                        interval:
                          default: 30s
                          description: How often the checks look.
                          type: string
                          maxLength: 64
                          pattern: ^\+?(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                        minSamples:
                          default: 20
                          description: Fewer on the target is NoData.
                          type: integer
                          minimum: 1
                          maximum: 2147483647
                          format: int32
                        onNoData:
                          default: Wait
                          type: string
                          enum:
                            - Wait
                            - Proceed
                        afterPromotion:
                          default: 0s
                          description: How long the checks go on once the build is Current.
                          type: string
                          maxLength: 64
                          pattern: ^\+?(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                        checks:
                          minItems: 1
                          maxItems: 20
                          type: array
                          items:
                            type: object
                            required:
                              - name
                            x-kubernetes-validations:
                              - rule: has(self.builtIn) != has(self.prometheus)
                                message: exactly one of builtIn and prometheus must be set
                              - rule: "!has(self.prometheus) || has(self.min) || has(self.max)"
                                message: a prometheus check needs min, max or both
                              - rule: "!has(self.min) || !has(self.max) || self.min <= self.max"
                                message: min must not be above max
                              - rule: "!has(self.min) || has(self.prometheus)"
                                message: min is only for a prometheus check
                              - rule: "!has(self.max) || has(self.prometheus) || ((has(self.builtIn) && self.builtIn == 'PodRestarts') && self.max >= 0.0)"
                                message: max is only for a prometheus check or, from 0, for PodRestarts; a failure rate takes maxIncrease
                              - rule: "!has(self.maxIncrease) || !(has(self.prometheus) || (has(self.builtIn) && self.builtIn == 'PodRestarts'))"
                                message: maxIncrease is only for a failure rate
                            properties:
                              name:
                                type: string
                                minLength: 1
                                maxLength: 63
                              builtIn:
                                type: string
                                enum:
                                  - WorkflowTaskFailures
                                  - ActivityFailures
                                  - WorkflowFailures
                                  - PodRestarts
                              prometheus:
                                type: object
                                required:
                                  - query
                                properties:
                                  query:
                                    type: string
                                    minLength: 1
                                    maxLength: 4096
                              maxIncrease:
                                description: "For a failure rate: percentage points over the build that is replaced. 5 by default."
                                type: number
                                minimum: 0
                                maximum: 100
                              min:
                                type: number
                              max:
                                description: Of a query, or of PodRestarts, where it is 2 by default.
                                type: number
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys:
                            - name
                          description: Omitted means every built-in check.
                    deadline:
                      description: The time to become Current, less that spent waiting for a person.
                      type: string
                      maxLength: 64
                      pattern: ^\+?(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                    onFailure:
                      description: What a failed check, a step's failed gate or the deadline does. Abort by default.
                      type: string
                      enum:
                        - Abort
                        - Pause
                    rollbackWindow:
                      description: How long after it was Current a build returns without steps. 1h by default.
                      type: string
                      maxLength: 64
                      pattern: ^\+?(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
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
                rollout:
                  type: object
                  required:
                    - buildID
                    - phase
                  properties:
                    buildID:
                      type: string
                    phase:
                      type: string
                      enum:
                        - Waiting
                        - Ramping
                        - Paused
                        - Watching
                        - Aborted
                        - Complete
                    step:
                      description: From 1.
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                      format: int32
                    reason:
                      description: As on the Ready condition.
                      type: string
                    message:
                      type: string
                    checks:
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - result
                        properties:
                          name:
                            type: string
                          result:
                            type: string
                            enum:
                              - Passing
                              - Failing
                              - NoData
                          value:
                            description: A failure rate is in percent.
                            type: number
                          baseline:
                            description: The rate of the build that is replaced.
                            type: number
                          samples:
                            description: The tasks, workflows, pods or series behind the value.
                            type: integer
                            format: int64
                          message:
                            description: Why it fails, or which source is silent.
                            type: string
                    checksSummary:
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
  name: workercommands.slipway.dev
spec:
  group: slipway.dev
  scope: Namespaced
  names:
    kind: WorkerCommand
    listKind: WorkerCommandList
    plural: workercommands
    singular: workercommand
    shortNames:
      - wcmd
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
        - name: Action
          type: string
          jsonPath: .spec.action
        - name: Build
          type: string
          jsonPath: .spec.buildID
        - name: By
          type: string
          jsonPath: .spec.requestedBy
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Message
          type: string
          jsonPath: .status.message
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
                - workerDeploymentRef
                - action
                - buildID
              x-kubernetes-validations:
                - rule: "!has(self.full) || !self.full || self.action == 'Promote'"
                  message: full is only for Promote
                - rule: "!has(self.toBuildID) || self.action == 'MoveWorkflows'"
                  message: toBuildID is only for MoveWorkflows
                - rule: "!has(self.query) || self.action == 'MoveWorkflows'"
                  message: query is only for MoveWorkflows
                - rule: "!has(self.limit) || self.action == 'MoveWorkflows'"
                  message: limit is only for MoveWorkflows
                - rule: "!has(self.dryRun) || self.action == 'MoveWorkflows'"
                  message: dryRun is only for MoveWorkflows
                - rule: self == oldSelf
                  message: the spec of a command is immutable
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
                action:
                  type: string
                  enum:
                    - Pause
                    - Resume
                    - Promote
                    - Abort
                    - Retry
                    - Wake
                    - MoveWorkflows
                buildID:
                  type: string
                  minLength: 1
                  maxLength: 255
                  description: So that the command never lands on a later rollout.
                full:
                  description: "For Promote: end all steps, and not only the present one."
                  type: boolean
                toBuildID:
                  description: For MoveWorkflows; the Current build by default.
                  type: string
                  minLength: 1
                  maxLength: 255
                query:
                  description: "For MoveWorkflows: a visibility filter, which can only narrow."
                  type: string
                  maxLength: 4096
                limit:
                  description: "For MoveWorkflows: the most workflows to try."
                  type: integer
                  minimum: 1
                  maximum: 2147483647
                  format: int32
                dryRun:
                  description: "For MoveWorkflows: count them, and move none."
                  type: boolean
                requestedBy:
                  description: The caller's own name in Kubernetes.
                  type: string
                  maxLength: 512
                reason:
                  type: string
                  maxLength: 1024
            status:
              default:
                phase: Pending
              type: object
              required:
                - phase
              properties:
                phase:
                  type: string
                  enum:
                    - Pending
                    - Done
                    - Rejected
                message:
                  type: string
                finishedAt:
                  type: string
                  format: date-time
                toBuildID:
                  description: "Of MoveWorkflows, while it runs: the build that gets them."
                  type: string
                moved:
                  description: "Of MoveWorkflows: how many have been moved."
                  type: integer
                  format: int64
                failed:
                  description: "Of MoveWorkflows: how many could not be."
                  type: integer
                  format: int64
                matched:
                  description: "Of its dry run: how many would be tried."
                  type: integer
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
