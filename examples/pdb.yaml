# A build that takes new work always keeps a pod.
apiVersion: temporal.io/v1alpha1
kind: WorkerResourceTemplate
metadata:
  name: orders-budget
spec:
  workerDeploymentRef: { name: orders }
  versionStatuses: [Ramping, Current]
  template:
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    spec:
      minAvailable: 1
      selector: { matchLabels: {} }
---
# A build that drains for days at one replica must not block node drains.
apiVersion: temporal.io/v1alpha1
kind: WorkerResourceTemplate
metadata:
  name: orders-budget-draining
spec:
  workerDeploymentRef: { name: orders }
  versionStatuses: [Draining]
  template:
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    spec:
      maxUnavailable: 1
      selector: { matchLabels: {} }
