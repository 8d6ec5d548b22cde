# The source. Editing it rolls out a new build, and older builds keep the values that they started with.
apiVersion: v1
kind: ConfigMap
metadata:
  name: orders-values
data:
  prod.env: |
    GREETING="Hello"
    export BATCH_SIZE=100 # as in any .env file
---
apiVersion: temporal.io/v1alpha1
kind: WorkerResourceTemplate
metadata:
  name: orders-config
spec:
  workerDeploymentRef: { name: orders }
  valuesFrom:
    - configMapRef: { name: shared-flags, optional: true }
    - configMapKeyRef: { name: orders-values, key: prod.env }
      format: Env
  template:
    apiVersion: v1
    kind: ConfigMap
    data:
      BUILD: '{{temporal_worker_build_id}}'
