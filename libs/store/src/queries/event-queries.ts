import type { DataSource } from 'typeorm';
import { type DomainEvent, type Page, type ResourceRef, UnreadableEvent, type WorkerPath } from '#contracts';
import { type EventRow, readEvent } from '../log/event-row.js';
import { pageRows, type Paging, toPage, UnknownCursor, whereEqual } from './paging.js';
import { type Period, streamTimeIndex, wherePeriod } from './period.js';
import { EventTable } from './tables.js';

export interface LoggedEvent {
  row: EventRow;
  event: DomainEvent | UnreadableEvent;
  /** For an `ActionFailed`: what its intent was to write, where that can be read. */
  resource?: ResourceRef;
}

export interface HistoryFilter extends Period {
  id?: string;
  buildID?: string;
  type?: string;
}

/** One event that cannot be read must not hide the others of a list. */
export function tryReadEvent(row: EventRow): DomainEvent | UnreadableEvent {
  try {
    return readEvent(row);
  } catch (error) {
    if (error instanceof UnreadableEvent) return error;
    throw error;
  }
}

export class EventQueries {
  constructor(private readonly database: DataSource) {}

  async history(path: WorkerPath, filter: HistoryFilter, paging: Paging): Promise<Page<LoggedEvent>> {
    const { namespace, name: worker } = path;
    const query = this.database.createQueryBuilder(EventTable, 'event');
    whereEqual(query, {
      namespace,
      worker,
      position: filter.id,
      build_id: filter.buildID,
      type: filter.type,
    });
    await wherePeriod(this.database, query, streamTimeIndex(namespace, worker), filter);
    const after = paging.cursor === undefined ? undefined : await this.versionAt(path, paging.cursor);
    const rows = await pageRows(query, 'version', after, paging);
    const { items, nextCursor } = toPage(rows, paging.limit, (row) => row.position);
    return { items: await this.read(items), nextCursor };
  }

  /** The position of the last event. Every position before it is final. */
  async head(): Promise<number> {
    const [row] = await this.database.query<{ head: string | null }[]>(
      'SELECT max(position) AS head FROM events',
    );
    return Number(row?.head ?? 0);
  }

  /** The events after one position, up to and with another. */
  async between(after: number, upTo: number, namespace?: string): Promise<LoggedEvent[]> {
    const query = this.database
      .createQueryBuilder(EventTable, 'event')
      .where('event.position > :after AND event.position <= :upTo', { after, upTo })
      .orderBy('event.position');
    whereEqual(query, { namespace });
    return this.read(await query.getMany());
  }

  private async versionAt({ namespace, name }: WorkerPath, position: string): Promise<number> {
    const [row] = await this.database.query<{ version: number }[]>(
      'SELECT version FROM events WHERE position = $1 AND namespace = $2 AND worker = $3',
      [position, namespace, name],
    );
    if (!row) throw new UnknownCursor();
    return row.version;
  }

  private async read(rows: EventRow[]): Promise<LoggedEvent[]> {
    const logged = rows.map((row) => ({ row, event: tryReadEvent(row) }));
    const failures = logged.flatMap(({ row, event }) =>
      event instanceof UnreadableEvent || event.type !== 'ActionFailed'
        ? []
        : [
            {
              failure: row.position,
              namespace: row.namespace,
              worker: row.worker,
              version: event.data.intent,
            },
          ],
    );
    if (failures.length === 0) return logged;
    const intents = await this.database.query<(EventRow & { failure: string })[]>(
      `SELECT failure, events.* FROM json_to_recordset($1) AS f(failure text, namespace text, worker text, version bigint)
       JOIN events USING (namespace, worker, version)`,
      [JSON.stringify(failures)],
    );
    const resources = new Map(intents.map((row) => [row.failure, resourceOf(tryReadEvent(row))]));
    return logged.map((item) => ({ ...item, resource: resources.get(item.row.position) }));
  }
}

function resourceOf(event: DomainEvent | UnreadableEvent): ResourceRef | undefined {
  return event instanceof UnreadableEvent || event.type !== 'ActionIntended'
    ? undefined
    : event.data.resource;
}
