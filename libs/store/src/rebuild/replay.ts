import { type DomainEvent, UnreadableEvent } from '#contracts';
import { INITIAL_STATE, type WorkerState } from '#domain';
import type { Row } from '../database/rows.js';
import { type EventRow, readEvent } from '../log/event-row.js';
import { AUDIT, auditAfter, type AuditRow, auditRows } from '../projections/audit.js';
import { foldEvents, type Stretch, type Table } from '../projections/projection.js';

export interface StreamName {
  namespace: string;
  worker: string;
}

/** A stream as far as it has been replayed. */
export interface Fold extends StreamName {
  state: WorkerState;
  /** The audit entries that a later event may still change. */
  open: AuditRow[];
}

/** One stream's part of a page of the log. */
export interface Replayed extends Fold, Stretch {
  /** The audit entries that are final. */
  audit: AuditRow[];
  /** The page has the stream's last event. */
  ended: boolean;
}

export interface Unreadable extends StreamName {
  message: string;
}

export interface ReplayedPage {
  streams: Replayed[];
  unreadable: Unreadable[];
}

export function isSameStream(a: StreamName, b: StreamName | undefined): boolean {
  return a.namespace === b?.namespace && a.worker === b.worker;
}

function readInOrder({ state }: Fold, rows: readonly EventRow[]): DomainEvent[] {
  return rows.map((row, index) => {
    const expected = state.version + index + 1;
    if (row.version === expected) return { ...readEvent(row), position: row.position };
    throw new UnreadableEvent(
      `version ${expected} of ${row.namespace}/${row.worker} is missing from the log`,
    );
  });
}

function advance(fold: Fold, rows: readonly EventRow[], ended: boolean): Replayed {
  const stretch = foldEvents(fold.state, readInOrder(fold, rows));
  const entries = auditAfter(fold.open, stretch);
  const stillOpen = new Set(ended ? [] : stretch.state.intents.map(({ id }) => id));
  const open = entries.filter(({ version }) => stillOpen.has(version));
  return {
    ...fold,
    ...stretch,
    open,
    audit: entries.filter(({ version }) => !stillOpen.has(version)),
    ended,
  };
}

export function expectedRows(table: Table, stream: Replayed): Row[] {
  return table === AUDIT ? auditRows(stream.audit) : table.rows(stream);
}

/** Folds rows that are in stream order. `carried` is the stream in which the page before this one stopped. */
export function replayPage(
  carried: Fold | undefined,
  rows: readonly EventRow[],
  isLast: boolean,
): ReplayedPage {
  const groups: [Fold, EventRow[]][] = carried ? [[carried, []]] : [];
  for (const row of rows) {
    const [fold, own] = groups.at(-1) ?? [];
    if (own && isSameStream(row, fold)) own.push(row);
    else
      groups.push([{ namespace: row.namespace, worker: row.worker, state: INITIAL_STATE, open: [] }, [row]]);
  }
  const page: ReplayedPage = { streams: [], unreadable: [] };
  for (const [index, [fold, own]] of groups.entries()) {
    try {
      page.streams.push(advance(fold, own, isLast || index < groups.length - 1));
    } catch (error) {
      if (!(error instanceof UnreadableEvent)) throw error;
      page.unreadable.push({ namespace: fold.namespace, worker: fold.worker, message: error.message });
    }
  }
  return page;
}
