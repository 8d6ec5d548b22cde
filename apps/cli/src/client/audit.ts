import { pipeline } from 'node:stream/promises';
import type { AuditEntry } from '#contracts';
import { UsageError } from '../flags.js';
import { type ClientOptions, connect, readWorkerFilter } from './connection.js';
import { age, describeActor, diffLines, listing, print, toSecond } from './output.js';
import type { Column } from './table.js';

export interface AuditOptions extends ClientOptions {
  worker?: string;
  buildId?: string;
  template?: string;
  kind?: string;
  name?: string;
  action?: string;
  outcome?: string;
  since?: string;
  until?: string;
  limit?: number;
  diff?: boolean;
}

function columns(withWorker: boolean): Column<AuditEntry>[] {
  const worker: Column<AuditEntry> = ['WORKER', (e) => (e.worker ? `${e.namespace}/${e.worker}` : null)];
  return [
    ['TIME', (entry) => toSecond(entry.at)],
    ['AGE', (entry) => age(entry.at, Date.now())],
    ...(withWorker ? [worker] : []),
    ['ACTION', (entry) => entry.action],
    ['RESOURCE', ({ resource }) => `${resource.kind}/${resource.name}`],
    ['OUTCOME', (entry) => entry.outcome, true],
    ['ACTOR', (entry) => describeActor(entry.actor)],
    ['REASON', (entry) => entry.reason],
  ];
}

export async function audit(named: string | undefined, options: AuditOptions): Promise<void> {
  const { buildId: buildID, template, kind, name, action, outcome, since, until, limit, output } = options;
  const { namespace, worker } = readWorkerFilter(named, options.namespace);
  const filter = { namespace, worker, buildID, template, kind, name, action, outcome, since, until };
  const api = connect(options);

  if (output === 'csv' || output === 'ndjson') {
    if (limit) throw new UsageError(`-o ${output} exports every match; narrow it with --since, not --limit`);
    const { body } = await api.open('v1/audit', { ...filter, format: output });
    return pipeline(body ?? [], process.stdout, { end: false }).catch((error: unknown) => {
      throw new Error('the export was cut off, and is not complete', { cause: error });
    });
  }
  const items = (await api.list<AuditEntry>('v1/audit', { ...filter, order: 'desc' }, limit)).reverse();
  const details = (entry: AuditEntry): string[] => [
    ...(entry.error ? [`error: ${entry.error}`] : []),
    ...(options.diff ? diffLines(entry) : []),
  ];
  await print(options, { items }, () =>
    listing(items, columns(!namespace || !worker), 'No audit entries found.', { details }),
  );
}
