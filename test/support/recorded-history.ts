import {
  type Actor,
  type DomainEvent,
  type Fact,
  type Intent,
  parseKey,
  type TemplateFacts,
  type VersionStatus,
} from '../../libs/contracts/src/index.js';
import { copyName } from '#domain';
import { createLogger } from '#platform';
import { EventStore, migrate, openDatabase } from '#store';
import type { Sandbox } from './scenario.js';

/** An event without its version. Its time is that of the one before it, unless it has its own. */
export type Draft = Fact & { buildID?: string; at?: string; actor?: Actor };

/** Where a draft needs the version that it will get. */
export type Drafts = Draft | ((version: number) => Draft[]);

const BODIES = new Map([
  ['b', { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', spec: { maxUnavailable: 1 } }],
]);

/** Writes history through the real store, for tests to which a controller would add nothing. */
export async function openRecorder({ databaseUrl, defer }: Pick<Sandbox, 'databaseUrl' | 'defer'>) {
  const logger = createLogger('test', 'error');
  await migrate(databaseUrl, logger);
  const database = await openDatabase({ url: databaseUrl, logger });
  defer(() => database.destroy());
  await database.query(`UPDATE lease SET holder = 'test', epoch = 1, expires_at = 'infinity'`);
  const store = new EventStore(database);

  async function record(key: string, ...drafts: Drafts[]): Promise<void> {
    const { state: before, turn } = await store.load(key);
    const events: DomainEvent[] = [];
    let occurredAt = Date.now();
    for (const draft of drafts) {
      const next = (): number => before.version + events.length + 1;
      for (const { at, buildID, actor, ...fact } of typeof draft === 'function' ? draft(next()) : [draft]) {
        if (at) occurredAt = Date.parse(at);
        const envelope = { buildID: buildID ?? null, actor: actor ?? { source: 'slipway', name: null } };
        events.push({ ...fact, ...envelope, version: next(), occurredAt } as DomainEvent);
      }
    }
    if (!(await store.append({ key, before, turn, events, bodies: BODIES }, { epoch: 1, dispatch: [] }))) {
      throw new Error(`the append to ${key} was refused`);
    }
  }
  return Object.assign(record, { store });
}

export function workerUrl(key: string): string {
  const { namespace, name } = parseKey(key);
  return `/v1/namespaces/${namespace}/workers/${name}`;
}

export const BUDGET = { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget' };
export const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };

export function workerObserved(at?: string): Draft {
  const facts = { uid: 'w', generation: 1, replicas: null, drainingReplicas: null };
  return { type: 'WorkerObserved', at, data: { ...facts, mode: 'standalone', strategy: 'Manual' } };
}

export function buildRecorded(buildID: string): Draft {
  const connection = { hostPort: 'temporal:7233' };
  const link = {
    ref: { kind: 'Connection', name: 'temporal' },
    connection,
    temporalNamespace: 'default',
  } as const;
  const hashes = { revision: buildID, sourceHash: buildID, adoptedHash: null };
  const recipe = {
    ...hashes,
    deploymentName: buildID,
    podTemplate: 'b',
    settings: 'b',
    link,
    configs: [],
    base: null,
  };
  return { type: 'BuildRecorded', buildID, data: { origin: 'created', recipe } };
}

export function statusChanged(
  buildID: string,
  from: VersionStatus | null,
  to: VersionStatus | null,
  at?: string,
): Draft {
  return { type: 'VersionStatusChanged', buildID, at, data: { from, to } };
}

export function templateObserved(name: string, facts: Partial<TemplateFacts> = {}): Draft {
  const identity = { name, kind: 'WorkerResourceTemplate', uid: name, generation: 1 } as const;
  const rest = {
    deleting: false,
    renders: BUDGET,
    family: null,
    versionStatuses: null,
    body: 'b',
    problem: null,
  };
  return { type: 'TemplateObserved', data: { ...identity, ...rest, ...facts } };
}

export interface CopyWrite extends Partial<Pick<Intent, 'diff' | 'reason'>> {
  type?: typeof BUDGET;
  at?: string;
  actor?: Actor;
  delete?: boolean;
  /** Leaves the intent open, with this failure or with none. */
  error?: string | null;
}

/** An intent that the event before it caused, and its outcome. */
export function copyWritten(
  worker: string,
  template: string,
  buildID: string,
  write: CopyWrite = {},
): Drafts {
  const { type = BUDGET, diff = [], reason = 'It is wanted.', at, actor, error } = write;
  const observed = { uid: 'c', resourceVersion: '1' };
  return (intent) => {
    const data: Intent = {
      operation: write.delete ? { type: 'delete', ...observed } : { type: 'apply', body: 'b', uid: null },
      resource: { ...type, name: copyName(worker, template, buildID) },
      cause: intent - 1,
      template,
      reason,
      diff,
    };
    const intended: Draft = { type: 'ActionIntended', buildID, at, actor, data };
    if (error === null) return [intended];
    const written = write.delete ? null : { ...observed, fields: '' };
    const outcome: Fact = error
      ? { type: 'ActionFailed', data: { intent, final: false, failure: { code: 'Invalid', message: error } } }
      : { type: 'ActionSucceeded', data: { intent, written } };
    return [intended, { ...outcome, buildID }];
  };
}
