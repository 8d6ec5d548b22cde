# Listed checks replace the default ones, so each built-in one that you want is named too.
# The query needs the controller's --prometheus-url.
apiVersion: temporal.io/v1alpha1
kind: WorkerDeployment
metadata:
  name: payments
spec:
  workerOptions:
    connectionRef: { name: temporal }
    temporalNamespace: default
  rollout:
    strategy: Progressive
    deadline: 1h
    steps:
      - { rampPercentage: 5, pauseDuration: 10m, gate: { workflowType: Smoke } }
      - { rampPercentage: 50, pauseDuration: 10m, approval: true }
    analysis:
      minSamples: 200
      afterPromotion: 15m
      checks:
        - { name: tasks, builtIn: WorkflowTaskFailures }
        - { name: activities, builtIn: ActivityFailures, maxIncrease: 2 }
        - { name: restarts, builtIn: PodRestarts, max: 0 }
        - name: declined
          prometheus:
            query: sum(rate(payments_declined_total{build="{{temporal_worker_build_id}}"}[2m]))
          max: 0.5
  sunset: { onDelete: Drain }
  deployment:
    template:
      spec:
        containers:
          - name: worker
            image: payments-worker:2.1.0
