# A gated, stepwise rollout over mTLS, with a Service for each build.
apiVersion: temporal.io/v1alpha1
kind: Connection
metadata:
  name: temporal-mtls
spec:
  hostPort: temporal.example.com:7233
  mutualTLSSecretRef: { name: temporal-client }
---
apiVersion: temporal.io/v1alpha1
kind: WorkerDeployment
metadata:
  name: billing
spec:
  workerOptions:
    connectionRef: { name: temporal-mtls }
    temporalNamespace: billing
  rollout:
    strategy: Progressive
    gate:
      workflowType: SmokeTest
      input: { account: test }
    steps:
      - { rampPercentage: 5, pauseDuration: 5m }
      - { rampPercentage: 50, pauseDuration: 15m }
  sunset:
    scaledownDelay: 1h
    deleteDelay: 24h
    onDelete: Drain
  drainingDeployment: { replicas: 1, sleepAfter: 15m }
  service: {}
  deployment:
    replicas: 4
    template:
      spec:
        containers:
          - name: worker
            image: billing-worker:1.4.0
