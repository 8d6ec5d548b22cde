# Apply these in the controller's namespace. The next build of every worker takes them.
apiVersion: v1
kind: PodTemplate
metadata:
  name: base-pod-template
template:
  metadata:
    labels: { team: platform }
  spec:
    securityContext: { runAsNonRoot: true }
    containers:
      - name: worker # Defaults for each worker's first container.
        image: unused
        env:
          - { name: LOG_FORMAT, value: json }
        resources:
          requests: { cpu: 100m, memory: 256Mi }
---
apiVersion: slipway.dev/v1alpha1
kind: ServiceTemplate
metadata:
  name: base-service-template
template:
  spec:
    clusterIP: None
    ports:
      - { name: metrics, port: 9090 }
