{{- /*
Helm's marks of ownership are spelled out, so that `helm template | kubectl apply` hands another release's CRDs to this one.
*/}}
{{- $labels := dict "app.kubernetes.io/managed-by" "Helm" }}
{{- $annotations := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
{{- $_ := set $annotations "meta.helm.sh/release-name" .Release.Name }}
{{- $_ = set $annotations "meta.helm.sh/release-namespace" .Release.Namespace }}
{{- range rest (regexSplit "(?m)^---\n" (.Files.Get "files/crds.yaml") -1) }}
{{- $crd := fromYaml . }}
{{- if or (eq $.Values.mode "standalone") (has $crd.spec.names.kind (list "BuildResourceTemplate" "WorkerCommand")) }}
---
{{ merge $crd (dict "metadata" (dict "labels" $labels "annotations" $annotations)) | toYaml }}
{{- end }}
{{- end }}
