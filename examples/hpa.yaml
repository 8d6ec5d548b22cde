# Inactive is listed so that a new build is scaled up before traffic reaches it.
apiVersion: temporal.io/v1alpha1
kind: WorkerResourceTemplate
metadata:
  name: orders-hpa
spec:
  workerDeploymentRef: { name: orders }
  versionStatuses: [Inactive, Ramping, Current]
  template:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec:
      scaleTargetRef: {}
      minReplicas: 3
      maxReplicas: 50
      metrics:
        - type: External
          external:
            metric:
              name: temporal_approximate_backlog_count
              selector:
                matchLabels: { task_type: Activity } # The build's labels are merged in.
            target: { type: AverageValue, averageValue: '10' }
---
apiVersion: temporal.io/v1alpha1
kind: WorkerResourceTemplate
metadata:
  name: orders-hpa-draining
spec:
  workerDeploymentRef: { name: orders }
  versionStatuses: [Draining]
  template:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec:
      scaleTargetRef: {}
      minReplicas: 1
      maxReplicas: 1
