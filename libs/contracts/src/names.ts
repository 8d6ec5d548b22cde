export const FIELD_MANAGER = 'slipway';
export const OFFICIAL_FIELD_MANAGER = 'temporal-worker-controller';
export const OFFICIAL_LEASE = '98e39f52.temporal.io';

export const MODES = ['standalone', 'companion'] as const;
export type Mode = (typeof MODES)[number];

export const Labels = {
  worker: 'temporal.io/deployment-name',
  buildID: 'temporal.io/build-id',
} as const;

export const Annotations = {
  // Set by users.
  abandon: 'slipway.dev/abandon',
  retryGate: 'slipway.dev/retry-gate',
  skipTemporalCleanup: 'slipway.dev/skip-temporal-cleanup',
  // Set by Slipway, so that the cluster alone says what each build is.
  revision: 'slipway.dev/revision',
  sourceHash: 'slipway.dev/source-hash',
  adoptedHash: 'slipway.dev/adopted-pod-template-hash',
  link: 'slipway.dev/connection',
  brake: 'slipway.dev/brake',
  configs: 'slipway.dev/configs',
  configHash: 'slipway.dev/config-hash',
  template: 'slipway.dev/template',
  service: 'slipway.dev/service',
  /** The worker's UID, in place of an owner reference. */
  owner: 'slipway.dev/owner',
} as const;

export const Finalizers = {
  deleteProtection: 'temporal.io/delete-protection',
  copies: 'slipway.dev/copies',
} as const;

function kind<const Kind extends string>(
  apiVersion: string,
  name: Kind,
  plural: string,
  namespaced = true,
): ApiKind & { kind: Kind } {
  return { apiVersion, kind: name, plural, namespaced };
}

export interface ApiKind {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
}

export const Kinds = {
  WorkerDeployment: kind('temporal.io/v1alpha1', 'WorkerDeployment', 'workerdeployments'),
  Connection: kind('temporal.io/v1alpha1', 'Connection', 'connections'),
  ClusterConnection: kind('temporal.io/v1alpha1', 'ClusterConnection', 'clusterconnections', false),
  WorkerResourceTemplate: kind('temporal.io/v1alpha1', 'WorkerResourceTemplate', 'workerresourcetemplates'),
  BuildResourceTemplate: kind('slipway.dev/v1alpha1', 'BuildResourceTemplate', 'buildresourcetemplates'),
  ServiceTemplate: kind('slipway.dev/v1alpha1', 'ServiceTemplate', 'servicetemplates'),
  WorkerCommand: kind('slipway.dev/v1alpha1', 'WorkerCommand', 'workercommands'),
  Deployment: kind('apps/v1', 'Deployment', 'deployments'),
  ControllerRevision: kind('apps/v1', 'ControllerRevision', 'controllerrevisions'),
  HorizontalPodAutoscaler: kind('autoscaling/v2', 'HorizontalPodAutoscaler', 'horizontalpodautoscalers'),
  Lease: kind('coordination.k8s.io/v1', 'Lease', 'leases'),
  ConfigMap: kind('v1', 'ConfigMap', 'configmaps'),
  Event: kind('v1', 'Event', 'events'),
  Namespace: kind('v1', 'Namespace', 'namespaces', false),
  Pod: kind('v1', 'Pod', 'pods'),
  PodTemplate: kind('v1', 'PodTemplate', 'podtemplates'),
  Secret: kind('v1', 'Secret', 'secrets'),
  Service: kind('v1', 'Service', 'services'),
} as const;

/** `Kind.group`; a trailing dot is the core group, and a bare `Kind` is that kind in any group. */
export const DEFAULT_ALLOWED_KINDS: readonly string[] = [
  'HorizontalPodAutoscaler.autoscaling',
  'PodDisruptionBudget.policy',
  'ConfigMap.',
  'ScaledObject.keda.sh',
  'VerticalPodAutoscaler.autoscaling.k8s.io',
];

export const VERSION_STATUSES = [
  'NotRegistered',
  'Created',
  'Inactive',
  'Ramping',
  'Current',
  'Draining',
  'Drained',
] as const;
export type VersionStatus = (typeof VERSION_STATUSES)[number];

/** A worker's stream, its queue key and its name in Temporal. */
export function workerKey(namespace: string, name: string): string {
  return `${namespace}/${name}`;
}

/** The stream of what belongs to the install. No worker has an empty name. */
export function installKey(namespace: string): string {
  return workerKey(namespace, '');
}

export function parseKey(key: string): { namespace: string; name: string } {
  const slash = key.indexOf('/');
  return { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}
