# Use this in place of hpa.yaml. The empty strings are filled in for each build.
apiVersion: temporal.io/v1alpha1
kind: WorkerResourceTemplate
metadata:
  name: orders-keda
spec:
  workerDeploymentRef: { name: orders }
  versionStatuses: [Inactive, Ramping, Current]
  template:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    spec:
      scaleTargetRef: {}
      minReplicaCount: 3
      maxReplicaCount: 50
      triggers:
        - type: temporal
          metadata:
            endpoint: temporal-frontend.temporal:7233
            taskQueue: orders
            namespace: ''
            workerDeploymentName: ''
            workerDeploymentBuildId: ''
---
# A floor of 1: pinned workflows still need a worker for their timers, signals and queries.
apiVersion: temporal.io/v1alpha1
kind: WorkerResourceTemplate
metadata:
  name: orders-keda-draining
spec:
  workerDeploymentRef: { name: orders }
  versionStatuses: [Draining]
  template:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    spec:
      scaleTargetRef: {}
      minReplicaCount: 1
      maxReplicaCount: 5
      triggers:
        - type: temporal
          metadata:
            endpoint: temporal-frontend.temporal:7233
            taskQueue: orders
            namespace: ''
            workerDeploymentName: ''
            workerDeploymentBuildId: ''
