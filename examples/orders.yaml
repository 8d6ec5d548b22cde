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
    strategy: AllAtOnce
  deployment:
    template:
      spec:
        containers:
          - name: worker
            image: slipway-example-worker:v1
            envFrom:
              - configMapRef: { name: 'wrt:orders-config' }
