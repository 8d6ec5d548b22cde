{{- if .Values.admission.enabled }}
{{- $name := printf "%s.templates" (include "slipway.globalName" .) }}
{{- $resources := dict }}
{{- range .Values.allowedKinds }}
{{- $_ := set $resources (printf "%s.%s" .kind .group) (list .group .resource) }}
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "slipway.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [slipway.dev]
        apiVersions: ['*']
        resources: [buildresourcetemplates]
        operations: [CREATE, UPDATE, DELETE]
      {{- if eq .Values.mode "standalone" }}
      - apiGroups: [temporal.io]
        apiVersions: ['*']
        resources: [workerresourcetemplates]
        operations: [CREATE, UPDATE, DELETE]
      {{- end }}
  matchConditions:
    # Finalizers and labels are anyone's business. A new owner is not: the template is deleted with it.
    - name: more-than-upkeep
      expression: >-
        request.operation != 'UPDATE' || object.?spec != oldObject.?spec || (
          request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "slipway.name" . }}-controller' &&
          object.metadata.?ownerReferences.orValue([]).exists(owner,
            !oldObject.metadata.?ownerReferences.orValue([]).exists(old, old.uid == owner.uid)))
  variables:
    - name: resources
      expression: {{ toJson $resources | quote }}
    - name: writes
      expression: request.operation != 'DELETE'
    - name: template
      expression: 'variables.writes ? object.?spec.?template.orValue({}) : {}'
    - name: oldTemplate
      expression: "request.operation == 'CREATE' ? {} : oldObject.?spec.?template.orValue({})"
    {{- range $variable, $of := dict "kind" "variables.template" "oldKind" "variables.oldTemplate" }}
    - name: {{ $variable }}
      expression: >-
        ['kind', 'apiVersion'].all(key, key in {{ $of }} && type({{ $of }}[key]) == string && {{ $of }}[key] != '')
          ? {{ $of }}.kind + '.' + ({{ $of }}.apiVersion.contains('/') ? {{ $of }}.apiVersion.split('/')[0] : '')
          : ''
    {{- end }}
    - name: allowed
      expression: variables.kind in variables.resources
    - name: rights
      expression: >-
        authorizer.group(variables.resources[variables.kind][0])
          .resource(variables.resources[variables.kind][1]).namespace(request.namespace)
    {{- range list "metadata" "spec" }}
    - name: {{ . }}
      expression: "type(variables.template.?{{ . }}.orValue(null)) == map ? variables.template.{{ . }} : {}"
    {{- end }}
  validations:
    - expression: "!variables.writes || variables.kind != ''"
      message: spec.template needs an apiVersion and a kind
    - expression: "variables.kind == '' || variables.allowed"
      messageExpression: >-
        variables.template.kind + ' in ' + variables.template.apiVersion +
        ' is not an allowed kind; allowed are {{ include "slipway.allowedKinds" . | replace "," ", " | replace ".," "," | trimSuffix "." }}'

    # One expression has the budget for two questions to the authorizer.
    {{- range list (list "create") (list "update" "patch") (list "delete") }}
    - expression: "!variables.allowed{{ range . }} || variables.rights.check('{{ . }}').allowed(){{ end }}"
      reason: Forbidden
      messageExpression: >-
        'you may not {{ first . }} ' + variables.resources[variables.kind][1] + ' here, so you may not write a template for them'
    {{- end }}
    - expression: >-
        variables.oldKind == variables.kind || !(variables.oldKind in variables.resources) ||
        authorizer.group(variables.resources[variables.oldKind][0]).resource(variables.resources[variables.oldKind][1])
          .namespace(request.namespace).check('delete').allowed()
      reason: Forbidden
      messageExpression: >-
        'you may not delete ' + variables.resources[variables.oldKind][1] + ' here, so you may not remove a template for them'
    - expression: >-
        !variables.writes || size(object.?spec.?valuesFrom.orValue([])) == 0 ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).check('get').allowed()
      reason: Forbidden
      message: you may not get configmaps here, so you may not use valuesFrom

    - expression: >-
        !variables.allowed || variables.kind == 'ConfigMap.' || !(has(object.spec.valuesFrom) || has(object.spec.updatePolicy))
      message: valuesFrom and updatePolicy are only for ConfigMap templates
    - expression: >-
        ['name', 'generateName', 'namespace', 'ownerReferences', 'finalizers'].all(key,
          !(key in variables.metadata) || variables.metadata[key] == null || variables.metadata[key] == '')
      message: Slipway sets the name, namespace, ownerReferences and finalizers; leave them out of spec.template.metadata
    - expression: '!has(variables.spec.minReplicas) || variables.spec.minReplicas != 0'
      message: 'spec.template.spec.minReplicas must not be 0: a build without pods gives no metric to scale up on'
    {{- range list "scaleTargetRef" "targetRef" }}
    - expression: >-
        !has(variables.spec.{{ . }}) || (type(variables.spec.{{ . }}) == map &&
          !['name', 'kind', 'apiVersion', 'apiGroup'].exists(key, key in variables.spec.{{ . }}))
      message: 'spec.template.spec.{{ . }} is injected for each build; set it to {}'
    {{- end }}
    - expression: >-
        type(variables.spec.?selector.orValue(null)) != map || variables.spec.selector.?matchLabels.orValue({}) == {}
      message: 'spec.template.spec.selector.matchLabels is injected for each build; set it to {}'
    - expression: >-
        variables.kind != 'HorizontalPodAutoscaler.autoscaling' || type(variables.spec.?metrics.orValue(null)) != list ||
        !variables.spec.metrics.exists(metric, ['temporal_worker_deployment_name', 'temporal_worker_build_id', 'temporal_namespace']
          .exists(key, key in metric.?external.?metric.?selector.?matchLabels.orValue({})))
      message: the temporal_ labels of an external metric are injected for each build; leave them out
    - expression: >-
        variables.kind != 'ScaledObject.keda.sh' || type(variables.spec.?triggers.orValue(null)) != list ||
        !variables.spec.triggers.exists(trigger, trigger.?type.orValue('') == 'temporal' &&
          ['workerDeploymentName', 'workerDeploymentBuildId', 'namespace']
            .exists(key, key in trigger.?metadata.orValue({}) && trigger.metadata[key] != ''))
      message: workerDeploymentName, workerDeploymentBuildId and namespace of a temporal trigger are injected; set them to ""
---
{{ include "slipway.policyBinding" (dict "root" . "name" $name) }}
{{- end }}
