/** The official controller's kinds as of v1.8, cut down: no ClusterConnection, and none of the later fields. */

const OPEN = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const fields = (...names: string[]) => ({
  type: 'object',
  properties: Object.fromEntries(
    names.map((name) => [name, { 'x-kubernetes-preserve-unknown-fields': true }]),
  ),
});

function crd(kind: string, spec: object, status: object = OPEN) {
  const plural = `${kind.toLowerCase()}s`;
  const openAPIV3Schema = { type: 'object', properties: { spec, status } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${plural}.temporal.io`,
      labels: { 'app.kubernetes.io/managed-by': 'Helm' },
      annotations: {
        'meta.helm.sh/release-name': 'temporal-worker-controller-crds',
        'meta.helm.sh/release-namespace': 'temporal-system',
      },
    },
    spec: {
      group: 'temporal.io',
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [
        {
          name: 'v1alpha1',
          served: true,
          storage: true,
          subresources: { status: {} },
          schema: { openAPIV3Schema },
        },
      ],
    },
  };
}

export const OFFICIAL_CRDS = [
  crd('Connection', fields('hostPort', 'mutualTLSSecretRef', 'apiKeySecretRef')),
  crd(
    'WorkerDeployment',
    fields(
      'template',
      'replicas',
      'minReadySeconds',
      'progressDeadlineSeconds',
      'rollout',
      'sunset',
      'workerOptions',
    ),
    fields(
      'conditions',
      'currentVersion',
      'targetVersion',
      'deprecatedVersions',
      'lastModifierIdentity',
      'managerIdentity',
      'versionCount',
    ),
  ),
  crd('WorkerResourceTemplate', fields('workerDeploymentRef', 'template'), fields('conditions', 'versions')),
]
  .map((definition) => JSON.stringify(definition))
  .join('\n---\n');
