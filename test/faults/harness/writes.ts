import type { GrpcCall, KubeRequest } from '../../support/index.js';

// Names each kind of write as it passes a proxy.

export const TEMPORAL_WRITES = {
  SetWorkerDeploymentManager: 'claim routing',
  SetWorkerDeploymentCurrentVersion: 'set current',
  SetWorkerDeploymentRampingVersion: 'set ramp',
  StartWorkflowExecution: 'start gate',
  DeleteWorkerDeploymentVersion: 'delete version',
  DeleteWorkerDeployment: 'delete Temporal deployment',
} as const;

const KUBE_WRITES = {
  'create podtemplates': 'create base',
  'apply configmaps': 'apply config',
  'apply deployments': 'apply Deployment',
  'apply poddisruptionbudgets': 'apply copy',
  'delete poddisruptionbudgets': 'delete copy',
  'scale deployments': 'scale',
  'delete deployments': 'delete Deployment',
  'patch deployments': 'adopt',
  'patch workerdeployments': 'finalizer',
  'status workerdeployments': 'status',
} as const;

const POSTGRES_WRITES = {
  'commit migration': /^Q.{4}COMMIT\0$/s,
  'record intent': /WITH stream AS.*ActionIntended/s,
  'claim worker': /SET turn = turn \+ 1/,
  'record outcome': /WITH stream AS.*attempts = .*ActionSucceeded/s,
} as const;

export type WriteKind =
  | (typeof TEMPORAL_WRITES)[keyof typeof TEMPORAL_WRITES]
  | (typeof KUBE_WRITES)[keyof typeof KUBE_WRITES]
  | keyof typeof POSTGRES_WRITES;

export const WRITE_KINDS = [
  ...Object.keys(POSTGRES_WRITES),
  ...Object.values(KUBE_WRITES),
  ...Object.values(TEMPORAL_WRITES),
] as WriteKind[];

/** What a patch of a Kubernetes object does, told from its body alone. */
export function patchVerb(body: any): 'apply' | 'scale' | 'patch' {
  if (body?.kind) return 'apply';
  return body?.spec?.replicas === undefined ? 'patch' : 'scale';
}

export function kubeWrite({ method, path, body }: KubeRequest): WriteKind | undefined {
  if (method === 'GET') return undefined;
  const [, resource, , subresource] = path.split('/namespaces/')[1]?.split('/') ?? [];
  const verb = subresource ?? { POST: 'create', DELETE: 'delete' }[method] ?? patchVerb(JSON.parse(body));
  return (KUBE_WRITES as Record<string, WriteKind>)[`${verb} ${resource}`];
}

export function temporalWrite({ method }: GrpcCall): WriteKind | undefined {
  return (TEMPORAL_WRITES as Record<string, WriteKind>)[method];
}

export function postgresWrite(chunk: Buffer): WriteKind | undefined {
  const text = chunk.toString('latin1');
  return Object.entries(POSTGRES_WRITES).find(([, pattern]) => pattern.test(text))?.[0] as WriteKind;
}
