{{- if and .Values.admission.enabled (eq .Values.mode "standalone") }}
{{- $name := printf "%s.services" (include "slipway.globalName" .) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "slipway.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [temporal.io]
        apiVersions: ['*']
        resources: [workerdeployments]
        operations: [CREATE, UPDATE]
  matchConditions:
    # A pipeline that only changes the image needs no right to Services.
    - name: service-changes
      expression: >-
        request.operation == 'CREATE' ? object.?spec.?service.hasValue() : object.?spec.?service != oldObject.?spec.?service
  variables:
    - name: rights
      expression: authorizer.group('').resource('services').namespace(request.namespace)
  validations:
    {{- range list (list "create") (list "update" "patch") (list "delete") }}
    - expression: "{{ range $index, $verb := . }}{{ if $index }} || {{ end }}variables.rights.check('{{ $verb }}').allowed(){{ end }}"
      reason: Forbidden
      message: you may not {{ first . }} services here, so you may not change spec.service
    {{- end }}
---
{{ include "slipway.policyBinding" (dict "root" . "name" $name) }}
{{- end }}
