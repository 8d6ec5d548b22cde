# The worker that the other examples attach to. It needs config-maps.yaml and a Connection named temporal.
# On the local stack, its image runs the SDK worker in worker/.
apiVersion: temporal.io/v1alpha1
kind: WorkerDeployment
metadata:
  name: orders
spec:
  workerOptions:
    connectionRef: { name: temporal }
    temporalNamespace: default
  rollout:
    strategy: Progressive
    # A step this large and short suits a demonstration.
    steps:
      - { rampPercentage: 50, pauseDuration: 30s }
    analysis: {}
  sunset: { onDelete: Drain }
  deployment:
    template:
      spec:
        containers:
          - name: worker
            image: slipway-example-worker:v1
            env:
              - { name: CURRENCY, value: EUR }
            envFrom:
              - configMapRef: { name: 'wrt:orders-config' }
