# A stand-in that accepts any content.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: watermarkpodautoscalers.datadoghq.com
spec:
  group: datadoghq.com
  scope: Namespaced
  names: { kind: WatermarkPodAutoscaler, plural: watermarkpodautoscalers }
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
