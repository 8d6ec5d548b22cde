import type { AuditEntry, EventData, EventView, Page, VersionView, WorkerPath, WorkerView } from '#contracts';
import { type ApiClient, workerPath } from '../api.js';

/** A time in one status. `to` is absent while it lasts. */
export interface Stretch {
  status: string;
  from: number;
  to?: number;
}

export interface Lane {
  buildID: string;
  stretches: Stretch[];
  writes: AuditEntry[];
}

export interface Lanes {
  start: number;
  lanes: Lane[];
  /** There was more than is shown, so it starts later than was asked. */
  cut: boolean;
}

export function toLanes(
  before: VersionView[],
  events: EventView[],
  writes: AuditEntry[],
  start: number,
): Lane[] {
  const builds = new Map<string, Stretch[]>();
  function enter(buildID: string, status: string | null, at: number): void {
    const stretches = builds.get(buildID) ?? [];
    const last = stretches.at(-1);
    // Temporal's clock and Slipway's differ, so a later event may seem to be the earlier.
    const from = Math.max(at, last?.from ?? start);
    if (last) last.to ??= from;
    builds.set(buildID, status ? [...stretches, { status, from }] : stretches);
  }
  for (const { buildID, status } of before) enter(buildID, status, start);
  for (const { type, buildID, data, occurredAt } of events) {
    const at = Date.parse(occurredAt);
    if (type === 'WorkerDeleted') for (const id of builds.keys()) enter(id, null, at);
    else if (buildID !== null)
      enter(buildID, (data as Partial<EventData<'VersionStatusChanged'>>).to ?? null, at);
  }
  return [...builds].map(([buildID, stretches]) => ({
    buildID,
    stretches,
    writes: writes.filter((entry) => entry.buildID === buildID),
  }));
}

export async function readLanes(api: ApiClient, path: WorkerPath, since: number | undefined): Promise<Lanes> {
  const latest = { order: 'desc', limit: 1000, since: since && new Date(since).toISOString() };
  const history = (type: string): Promise<Page<EventView>> =>
    api.get(`${workerPath(path)}/history`, { ...latest, type });
  const audit = (action: string): Promise<Page<AuditEntry>> =>
    api.get('v1/audit', { ...latest, namespace: path.namespace, worker: path.name, action });
  const pages = await Promise.all([
    history('VersionStatusChanged'),
    history('WorkerDeleted'),
    audit('apply'),
    audit('delete'),
  ]);

  const timeOf = (item: EventView | AuditEntry): number =>
    Date.parse('at' in item ? item.at : item.occurredAt);
  const oldest = ({ items }: Page<EventView | AuditEntry>): number =>
    Math.min(...items.map(timeOf), Date.now());
  const incomplete = pages.filter(({ nextCursor }) => nextCursor !== null);
  const start = Math.max(since ?? Math.min(...pages.map(oldest)), ...incomplete.map(oldest));
  const inView = (item: EventView | AuditEntry): boolean => timeOf(item) >= start;

  const [changes, deletions, applies, deletes] = pages;
  const before = await api.get<WorkerView>(workerPath(path), { at: new Date(start - 1).toISOString() });
  const events = [...changes.items, ...deletions.items].filter(inView).sort((a, b) => a.version - b.version);
  const writes = [...applies.items, ...deletes.items].filter(inView);
  return { start, lanes: toLanes(before.versions, events, writes, start), cut: incomplete.length > 0 };
}
