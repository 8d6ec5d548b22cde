import type { EventView } from '#contracts';
import { type ClientOptions, connect, findWorker, workerPath } from './connection.js';
import { age, describeActor, describeEvent, listing, print, toSecond } from './output.js';
import type { Column } from './table.js';

export interface HistoryOptions extends ClientOptions {
  buildId?: string;
  type?: string;
  since?: string;
  until?: string;
  limit?: number;
}

const COLUMNS: Column<EventView>[] = [
  ['#', (event) => String(event.version)],
  ['TIME', (event) => toSecond(event.occurredAt)],
  ['AGE', (event) => age(event.occurredAt, Date.now())],
  ['TYPE', (event) => event.type],
  ['BUILD', (event) => event.buildID],
  ['ACTOR', (event) => describeActor(event.actor)],
  ['DETAIL', describeEvent],
];

export async function history(worker: string, options: HistoryOptions): Promise<void> {
  const { buildId: buildID, type, since, until, limit } = options;
  const api = connect(options);
  const path = `${workerPath(await findWorker(api, worker, options.namespace))}/history`;
  const items = (
    await api.list<EventView>(path, { buildID, type, since, until, order: 'desc' }, limit)
  ).reverse();
  await print(options, { items }, () => listing(items, COLUMNS, 'No events found.'));
}
