# Without versionStatuses this is the default, for every status that no other VPA template lists.
apiVersion: temporal.io/v1alpha1
kind: WorkerResourceTemplate
metadata:
  name: orders-vpa
spec:
  workerDeploymentRef: { name: orders }
  template:
    apiVersion: autoscaling.k8s.io/v1
    kind: VerticalPodAutoscaler
    spec:
      targetRef: {}
      updatePolicy: { updateMode: Recreate }
---
# Resizing is not worth evicting the last pod of a Draining build.
apiVersion: temporal.io/v1alpha1
kind: WorkerResourceTemplate
metadata:
  name: orders-vpa-draining
spec:
  workerDeploymentRef: { name: orders }
  versionStatuses: [Draining]
  template:
    apiVersion: autoscaling.k8s.io/v1
    kind: VerticalPodAutoscaler
    spec:
      targetRef: {}
      updatePolicy: { updateMode: 'Off' }
