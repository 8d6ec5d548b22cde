{{- if .Values.admission.enabled }}
{{- $name := printf "%s.commands" (include "slipway.globalName" .) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "slipway.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      # The CRD keeps the spec from changing.
      - apiGroups: [slipway.dev]
        apiVersions: ['*']
        resources: [workercommands]
        operations: [CREATE]
  validations:
    - expression: object.spec.?requestedBy.orValue(request.userInfo.username) == request.userInfo.username
      reason: Forbidden
      messageExpression: "'spec.requestedBy must be your own name, ' + request.userInfo.username"
---
{{ include "slipway.policyBinding" (dict "root" . "name" $name) }}
{{- end }}
