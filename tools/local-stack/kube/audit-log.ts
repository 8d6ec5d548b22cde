import { readFile } from 'node:fs/promises';
import type { Cluster } from './cluster.js';

const WRITE_VERBS = ['create', 'update', 'patch', 'delete', 'deletecollection'];

export const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  omitManagedFields: true,
  rules: [
    { level: 'None', users: ['system:apiserver'] },
    // Reviews are reads that travel as creates.
    { level: 'None', resources: [{ group: 'authentication.k8s.io' }, { group: 'authorization.k8s.io' }] },
    { level: 'Metadata', verbs: WRITE_VERBS, users: ['controller-manager', 'pod-runner'] },
    {
      level: 'Metadata',
      verbs: WRITE_VERBS,
      resources: [{ group: '', resources: ['secrets'] }, { group: 'apiextensions.k8s.io' }],
    },
    { level: 'Request', verbs: WRITE_VERBS },
  ],
};

/** One write request, as the API server itself recorded it, whether or not it succeeded. */
export interface ApiWrite {
  id: string;
  at: string;
  /** `at` is when the answer was complete, which may be after the client has acted on it. */
  receivedAt: string;
  user: string;
  verb: string;
  apiGroup: string;
  /** The plural, such as `deployments`. */
  resource: string;
  subresource?: string;
  namespace?: string;
  name?: string;
  status: number;
  dryRun: boolean;
  uri: string;
  /** The object, patch or delete options. Absent for Secrets, CRDs and the stack's own controllers. */
  body?: unknown;
}

export type ApiWriteFilter = Partial<Pick<ApiWrite, 'user' | 'namespace' | 'verb' | 'resource' | 'name'>>;

interface AuditEvent {
  auditID: string;
  stageTimestamp: string;
  requestReceivedTimestamp: string;
  requestURI: string;
  verb: string;
  user: { username: string };
  objectRef?: {
    apiGroup?: string;
    resource: string;
    subresource?: string;
    namespace?: string;
    name?: string;
  };
  responseStatus?: { code: number };
  requestObject?: unknown;
}

export async function readApiWrites(cluster: Cluster, filter: ApiWriteFilter = {}): Promise<ApiWrite[]> {
  const wanted = Object.entries(filter).filter(([, value]) => value !== undefined);
  // What follows the last newline is still being written.
  const lines = (await readFile(cluster.auditLog, 'utf8')).split('\n').slice(0, -1);
  return lines
    .filter((line) => wanted.every(([, value]) => line.includes(value)))
    .map((line) => toWrite(JSON.parse(line) as AuditEvent))
    .filter((write) => wanted.every(([field, value]) => write[field as keyof ApiWriteFilter] === value));
}

function toWrite({ objectRef, ...event }: AuditEvent): ApiWrite {
  return {
    id: event.auditID,
    at: event.stageTimestamp,
    receivedAt: event.requestReceivedTimestamp,
    user: event.user.username,
    verb: event.verb,
    apiGroup: objectRef?.apiGroup ?? '',
    resource: objectRef?.resource ?? '',
    subresource: objectRef?.subresource,
    namespace: objectRef?.namespace,
    name: objectRef?.name,
    status: event.responseStatus?.code ?? 0,
    dryRun: event.requestURI.includes('dryRun='),
    uri: event.requestURI,
    body: event.requestObject,
  };
}
