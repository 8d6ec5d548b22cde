import { type DomainEvent, UnreadableEvent } from '#contracts';
import { type AuditRow, INITIAL_STATE, project, type WorkerState } from '#domain';
import { type EventRow, readEvent } from './event-row.js';

export interface StreamName {
  namespace: string;
  worker: string;
}

export type AuditEntry = AuditRow & { position: string };

/** A stream as far as it has been replayed. */
export interface Fold extends StreamName {
  state: WorkerState;
  /** The audit entries that a later event may still change. */
  open: AuditEntry[];
}

/** What one page of the log says that the projections of one stream hold. */
export interface Replayed extends Fold {
  audit: AuditEntry[];
  checkpoints: WorkerState[];
  /** The page has the stream's last event, so the state and the open entries count too. */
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
    if (row.version === expected) return readEvent(row);
    throw new UnreadableEvent(
      `version ${expected} of ${row.namespace}/${row.worker} is missing from the log`,
    );
  });
}

function advance(fold: Fold, rows: readonly EventRow[], ended: boolean): Replayed {
  const { state, opened, settled, checkpoints } = project(fold.state, readInOrder(fold, rows));
  const entries = [
    ...fold.open.map((entry) => ({ ...entry, ...settled.find(({ version }) => version === entry.version) })),
    ...opened.map((entry) => ({
      ...entry,
      position: rows[entry.version - fold.state.version - 1]?.position ?? '',
    })),
  ];
  const stillOpen = new Set(ended ? [] : state.intents.map(({ id }) => id));
  return {
    namespace: fold.namespace,
    worker: fold.worker,
    state,
    open: entries.filter(({ version }) => stillOpen.has(version)),
    audit: entries.filter(({ version }) => !stillOpen.has(version)),
    checkpoints,
    ended,
  };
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
